- name: by default Drive is read-only, and other tools are left alone
  handler: google.gdrive_policy
  steps:
    - {tool: mcp__google__sheets_values_get, arguments: {spreadsheet_id: s}, expect: ALLOW}
    - {tool: slides_presentation_create, expect: DENY, reason: Creating files is not allowed}
    - {tool: google__sheets_values_append, arguments: {spreadsheet_id: s}, expect: DENY}
    - {tool: drive_share, expect: DENY, reason: does not know}
    - {tool: mcp__other__drive_share, expect: ALLOW}
    - {tool: gmail_message_send, expect: ALLOW}

- name: a listed file is known by its id or any address, and every named file must be listed
  handler: google.gdrive_policy
  params: {read_all: false, read_files: ["https://drive.google.com/open?usp=x&id=one", two], write_files: null}
  steps:
    - {tool: drive_file_get, arguments: {file_id: one}, expect: ALLOW}
    - {tool: drive_file_get, arguments: {file_id: "https://drive.google.com/file/d/two/view"}, expect: ALLOW}
    - {tool: docs_document_get, arguments: {document_id: "docs.google.com/document/u/1/d/two#top"}, expect: ALLOW}
    - {tool: drive_file_get, arguments: {file_id: "https://example.org/open?id=one"}, expect: DENY}
    - {tool: drive_file_get, arguments: {file_id: "https://drive.google.com/open?id=three&x=/file/d/one"}, expect: DENY}
    - {tool: drive_file_get, arguments: {file_id: "https://drive.google.com/file/d/one/../three"}, expect: DENY}
    - {tool: drive_file_get, arguments: {file_id: one, document_id: three}, expect: DENY}
    - {tool: drive_file_get, arguments: {file_id: [three], document_id: one}, expect: DENY}
    - {tool: drive_search, expect: DENY}

- name: a session may change and comment on what it created
  handler: google.gdrive_policy
  params: {allow_create: true, comment_files: [notes]}
  steps:
    - {result: '{"files": [{"spreadsheetId": "mine"}]}', tool: sheets_spreadsheet_create, expect: ALLOW}
    - {result: '{"id": "seen"}', tool: drive_file_get, expect: ALLOW}
    - {result: quota exceeded, tool: drive_file_create, expect: ALLOW}
    - {tool: sheets_values_update, arguments: {spreadsheet_id: mine}, expect: ALLOW}
    - {tool: drive_comment_reply_create, arguments: {file_id: mine}, expect: ALLOW}
    - {tool: drive_comment_create, arguments: {file_id: notes}, expect: ALLOW}
    - {tool: drive_file_delete, arguments: {file_id: notes}, expect: DENY}
    - {tool: drive_file_delete, arguments: {file_id: seen}, expect: DENY}
    - {tool: drive_file_delete, arguments: {file_id: mine}, session: other, expect: DENY}

- name: after a confidential read, a write elsewhere asks, but a denial stays a denial
  handler: google.gdrive_policy
  params: {write_files: [wiki, pay], confidential_files: [pay, board], write_down_action: ask}
  steps:
    - {result: text, tool: drive_file_get, arguments: {file_id: wiki}, session: root, expect: ALLOW}
    - {tool: drive_file_update, arguments: {file_id: wiki}, session: root, expect: ALLOW}
    - {result: text, tool: drive_file_export, arguments: {file_id: board}, session: root, expect: ALLOW}
    - {tool: drive_file_update, arguments: {file_id: wiki}, session: root, expect: ASK, reason: confidential}
    - {tool: drive_file_update, arguments: {file_id: pay}, session: root, expect: ALLOW}
    - {tool: drive_file_update, arguments: {file_id: board}, session: root, expect: DENY}
    - {tool: drive_file_update, arguments: {file_id: unlisted}, session: root, expect: DENY}
    - {tool: drive_file_create, session: root, expect: DENY}
    - {tool: drive_file_get, arguments: {file_id: wiki}, session: root, expect: ALLOW}
    - {tool: drive_file_update, arguments: {file_id: wiki}, session: child, parent: root, expect: ASK}
    - {tool: drive_file_update, arguments: {file_id: wiki}, session: unrelated, expect: ALLOW}

- name: after a confidential read, no file is created
  handler: google.gdrive_policy
  params: {allow_create: true, confidential_files: [pay]}
  steps:
    - {result: text, tool: docs_document_get, arguments: {document_id: pay}, expect: ALLOW}
    - {tool: docs_document_create, expect: DENY, reason: confidential}
    - {tool: docs_document_create, arguments: {document_id: pay}, expect: DENY}

- {name: a write-down cannot be allowed, handler: google.gdrive_policy, params: {write_down_action: allow}, refused: write_down_action}
- {name: a misspelt list is refused, handler: google.gdrive_policy, params: {write_file: [a]}, refused: write_file}

- name: by default mail is read and drafted, and only the session's drafts change
  handler: google.gmail_policy
  steps:
    - {tool: gmail_thread_get, expect: ALLOW}
    - {tool: gmail_message_send, expect: DENY, reason: Create a draft}
    - {tool: gmail_message_modify, expect: DENY}
    - {tool: gmail_forwarding_set, expect: DENY, reason: does not know}
    - {result: '{"draft": {"draftId": "r7"}}', tool: google__gmail_draft_create, expect: ALLOW}
    - {tool: gmail_draft_delete, arguments: {id: r7}, expect: ALLOW}
    - {tool: gmail_draft_update, arguments: {draft_id: r7, id: r8}, expect: DENY}
    - {tool: gmail_draft_update, expect: DENY}

- name: each mail switch works alone
  handler: google.gmail_policy
  params: {allow_read: false, allow_send: true, allow_drafts: false, allow_modify: true}
  steps:
    - {tool: gmail_message_list, expect: DENY}
    - {tool: gmail_message_send, expect: ALLOW}
    - {tool: gmail_thread_modify, expect: ALLOW}
    - {tool: gmail_draft_create, expect: DENY}
    - {result: '{"id": "r7"}', tool: gmail_draft_create, expect: ALLOW}
    - {tool: gmail_draft_update, arguments: {id: r7}, expect: DENY}

- {name: a switch is true or false, handler: google.gmail_policy, params: {allow_send: sometimes}, refused: allow_send}

- name: by default the calendar is read-only
  handler: google.gcalendar_policy
  params: {tool_prefixes: null}
  steps:
    - {tool: google__calendar_freebusy_query, expect: ALLOW}
    - {tool: google__calendar_calendar_create, expect: DENY}
    - {tool: google__calendar_event_update, expect: DENY}
    - {tool: google__calendar_share, expect: DENY}

- name: other prefixes replace the usual ones, and the admin's words lead a denial
  handler: google.gcalendar_policy
  params: {allow_read: false, allow_modify_events: true, tool_prefixes: [ws_, ws_eu_], deny_reason: Ask the office.}
  steps:
    - {tool: ws_eu_calendar_event_get, expect: DENY, reason: Ask the office. calendar_event_get was refused.}
    - {tool: calendar_event_get, expect: DENY}
    - {tool: ws_calendar_event_delete, expect: ALLOW}
    - {tool: mcp__google__calendar_event_get, expect: ALLOW}
