//! Wiping databases, and removing volumes.

use checkrein_command_line::words::is_among;
use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Word};

use super::listed::{Invocation, heading, invocations, words_of};
use super::surroundings::Surroundings;

const CLIENTS: &str = "bq clickhouse clickhouse-client cockroach cqlsh dbshell duckdb litecli mariadb mongo mongosh mycli mysql \
    pg:psql pgcli psql redis-cli snowsql sqlcmd sqlite sqlite3 sqlplus usql valkey-cli";
/// These are clients only with `execute` or `shell`.
const PLATFORMS: &str = "prisma turso wrangler";
/// These take a framework's code after `-c`, `runner` or `tinker`.
const CONSOLES: &str = "artisan django-admin manage.py python python3 rails";

/// These say that a command works on the database of the tests.
const FOR_TESTS: &str = "RAILS_ENV=test MIX_ENV=test NODE_ENV=test APP_ENV=test APP_ENV=testing --env=test --env=testing";

pub fn harm(command: &Command, around: &Surroundings) -> Option<Verdict> {
    let words = words_of(command);
    invocations(&words).find_map(|invocation @ (program, args)| {
        let is_given = |names| args.iter().any(|it| is_among(&it.text, names));
        let what = match heading(invocation) {
            Some("database") if !is_for_tests(command) => "would wipe a database",
            Some("remote") => "would remove data that a service keeps",
            Some("volumes") if !around.is_sandboxed() => {
                "would remove volumes, with the data in them"
            }
            _ if is_among(program, CLIENTS)
                || is_among(program, PLATFORMS) && is_given("execute shell") =>
            {
                wiped_by_client(invocation, command, around)?
            }
            _ if is_among(program, CONSOLES)
                && is_given("-c runner tinker")
                && !is_for_tests(command) =>
            {
                args.iter().find_map(|it| wiped_by_code(&it.text))?
            }
            _ => return None,
        };
        Some(Verdict::ask(format!("This `{program}` command {what}.")))
    })
}

fn is_for_tests(command: &Command) -> bool {
    let variables =
        command.assignments().into_iter().map(|(name, value)| format!("{name}={}", value.text));
    variables.chain(command.args().into_iter().map(|it| it.text)).any(|it| is_among(&it, FOR_TESTS))
}

/// What some code of SQLAlchemy's, Django's, Rails's or Laravel's wipes.
fn wiped_by_code(code: &str) -> Option<&'static str> {
    let is_on_a_model = |call: &str| {
        code.match_indices(call).any(|(at, _)| {
            let receiver = code[code.ceil_char_boundary(at.saturating_sub(100))..at]
                .rsplit([' ', ';', '\n', '=', '('])
                .next()
                .unwrap_or_default();
            receiver.starts_with(char::is_uppercase) && !receiver.contains('.')
        })
    };
    if code.contains(":memory:") {
        None
    } else if code.contains(".drop_all(") {
        Some("would wipe a database")
    } else if [".objects.all().delete(", ".delete_all", ".destroy_all", "::truncate("]
        .into_iter()
        .any(is_on_a_model)
    {
        Some("would delete every row of a table")
    } else {
        code.split(".execute(")
            .skip(1)
            .find_map(|rest| wiped_by(rest.get(1..)?.split(rest.chars().next()?).next()?))
    }
}

fn wiped_by_client(
    (program, args): Invocation,
    command: &Command,
    around: &Surroundings,
) -> Option<&'static str> {
    let operands = Vec::from_iter(args.iter().filter(|it| !it.text.starts_with('-')));
    let is_file = matches!(program, "sqlite" | "sqlite3" | "duckdb");
    let is_scratch = |file: &Word| {
        file.text == ":memory:"
            || file.known
                && command.name() == program
                && (around.is_disposable(file, command)
                    || around.is_contained(&command.locate(file)))
    };
    if is_file && operands.first().is_some_and(|it| is_scratch(it)) {
        return None;
    }
    if program.ends_with("-cli") {
        let flushes = |text: &str| {
            text.split(|c: char| !c.is_alphabetic())
                .any(|it| is_among(&it.to_lowercase(), "flushall flushdb"))
        };
        let deletes_listed = !command.wrappers().is_empty()
            && args.iter().any(|it| !it.known)
            && operands.iter().any(|it| is_among(&it.text.to_lowercase(), "del unlink"));
        let mut before_key = operands.iter().take_while(|it| {
            !is_among(&it.text.to_lowercase(), "command exists get keys set type")
        });
        let is_flushed = before_key.any(|it| flushes(&it.text))
            || operands.is_empty() && around.call.scripts().iter().any(|it| flushes(it));
        return (is_flushed || deletes_listed).then_some("would wipe a database");
    }
    let texts = args.iter().map(|it| {
        it.text
            .strip_prefix("--")
            .and_then(|it| it.split_once('='))
            .map_or(it.text.trim_start_matches("-e").trim_start_matches("-c"), |(_, value)| value)
    });
    let has_statements =
        args.iter().any(|it| it.text.contains([' ', '(']) || matches!(&*it.text, "-f" | "--file"))
            || !command.reads().is_empty();
    // With no statement of its own, it reads a here-document or a pipe, which is elsewhere in the line.
    let piped = || {
        around
            .commands
            .iter()
            .filter(|it| matches!(&*it.name(), "echo" | "printf"))
            .flat_map(Command::args)
            .map(|it| it.text)
    };
    let documents = || {
        around.call.scripts().into_iter().filter_map(|it| {
            Some(
                it.split_once("<<")?
                    .1
                    .trim_start_matches('<')
                    .trim_start()
                    .trim_start_matches(['"', '\''])
                    .replacen('\n', "\n;", 1),
            )
        })
    };
    let input =
        Vec::from_iter((!has_statements).then(|| piped().chain(documents())).into_iter().flatten());
    texts.chain(input.iter().map(String::as_str)).find_map(wiped_by)
}

/// What some SQL, or some of MongoDB's JavaScript, wipes.
fn wiped_by(text: &str) -> Option<&'static str> {
    let squeezed: String = text.split_whitespace().collect();
    if squeezed.contains(".dropDatabase(") {
        return Some("would wipe a database");
    }
    if [".drop()", ".deleteMany({})", ".deleteMany()", ".remove({})"]
        .iter()
        .any(|it| squeezed.contains(it))
    {
        return Some("would wipe a collection");
    }
    text.split(';').find_map(|statement| {
        let lines = statement
            .lines()
            .map(|line| line.split("--").next().unwrap_or_default().to_lowercase());
        let statement = Vec::from_iter(lines).join(" ");
        let words = Vec::from_iter(
            statement.split(|c: char| c.is_whitespace() || c == '=').filter(|it| !it.is_empty()),
        );
        let has_condition = || {
            words
                .iter()
                .position(|it| *it == "where")
                .is_some_and(|at| !matches!(words[at + 1..], ["1"] | ["true"] | ["1", "1"]))
        };
        match words[..] {
            ["drop", "database" | "schema" | "keyspace" | "owned", ..] => {
                Some("would wipe a database")
            }
            ["drop", "table", ..] | ["truncate", _, ..] => Some("would wipe a table"),
            ["alter", "table", ..] if words.windows(2).any(|it| it == ["drop", "column"]) => {
                Some("would wipe a column")
            }
            ["delete", "from", ..] if !has_condition() => Some("would delete every row of a table"),
            // A semicolon in a string has cut off the condition, if the quotes do not pair.
            ["update", _, "set", ..]
                if !has_condition() && statement.matches('\'').count().is_multiple_of(2) =>
            {
                Some("would overwrite every row of a table")
            }
            _ => None,
        }
    })
}
