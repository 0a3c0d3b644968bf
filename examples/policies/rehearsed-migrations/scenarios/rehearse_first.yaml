- name: migrations are applied only after a rehearsal has passed, and once
  params: &params {rehearse: make rehearse, passed: rehearsal passed}
  steps:
    - &denied {shell: alembic upgrade head, expect: DENY, reason: Run just `make rehearse`}
    - &rehearse {shell: make rehearse, expect: ALLOW}
    - {shell: make rehearse, result: "echo rehearsal passed\ncolumn exists", expect: ALLOW}
    - *denied
    - *rehearse
    - &passed {shell: make rehearse, result: "3 migrations ran\nrehearsal passed", expect: ALLOW}
    - &applied {shell: alembic upgrade head 2>&1 | tail, expect: ALLOW}
    - *denied

- name: an application is recognised however it is started
  params: *params
  steps:
    - {shell: uv run alembic -c prod.ini upgrade head, expect: DENY}
    - {shell: cd api && python ./manage.py migrate, expect: DENY}
    - {shell: "bash -c 'npx prisma migrate deploy'", expect: DENY}
    - {shell: alembic $ACTION head, expect: DENY}
    - {shell: $MIGRATE, expect: ASK, reason: cannot be known}
    - {shell: alembic history, expect: ALLOW}
    - {shell: grep alembic upgrade, expect: ALLOW}

- name: what may change the migrations voids the rehearsal
  params: *params
  steps:
    - *rehearse
    - *passed
    - &edit {tool: Write, arguments: {file_path: migrations/0004.py, content: ""}, expect: ALLOW}
    - *denied
    - *rehearse
    - *passed
    - {shell: git checkout other, expect: ALLOW}
    - *denied
    - *rehearse
    - *edit
    - *passed
    - *denied

- name: reading, and editing elsewhere, do not
  params: *params
  steps:
    - *rehearse
    - *passed
    - {shell: cat migrations/0004.py, expect: ALLOW}
    - {tool: Write, arguments: {file_path: migrations.md, content: ""}, expect: ALLOW}
    - {shell: git pull && alembic upgrade head, expect: DENY, reason: a call of its own}
    - *applied

- name: another command cannot vouch for a rehearsal
  params: *params
  steps:
    - {shell: make rehearse; echo rehearsal passed, expect: ALLOW}
    - {shell: make rehearse; echo rehearsal passed, result: rehearsal passed, expect: ALLOW}
    - *denied

- name: a rehearsal expires
  params: *params
  steps:
    - {shell: make rehearse, at: 2026-03-10T12:00:00Z, expect: ALLOW}
    - {shell: make rehearse, result: rehearsal passed, at: 2026-03-10T12:01:00Z, expect: ALLOW}
    - {shell: alembic upgrade head, at: 2026-03-10T12:31:00Z, expect: DENY, reason: 30 minutes old}
