//! Properties of random text. The seed is fixed; `PROPTEST_CASES` makes a run longer.

use checkrein_shell::{Reading, read};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const SOUP: &[&str] = &[
    " ",
    " ",
    "\n",
    ";",
    ";;",
    "&",
    "&&",
    "|",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "[[ ",
    " ]]",
    "$",
    "$(",
    "$((",
    "${",
    "$[",
    "$'",
    "'",
    "\"",
    "`",
    "\\",
    "\\\n",
    "#",
    "<",
    ">",
    "<<",
    "<<-",
    "<<<",
    "<<E",
    "\nE\n",
    "=",
    ",",
    "..",
    "~",
    "*",
    "!",
    "a",
    "é",
    "9",
    "\0",
    "\\x",
    "if ",
    "then ",
    "fi",
    "for ",
    " in ",
    "do ",
    "done",
    "case ",
    "esac",
    "eval ",
    "sh -c ",
    "env -S ",
    "cd ",
    "find -exec ",
    "xargs -I",
    "sudo -",
    "trap ",
    "$HOME",
    "$PWD",
];

/// Ways to run a script: `§` stands for it as written, and `%` for it in quotes.
const RUNNERS: &[&str] = &[
    "(§\n)",
    "( (§\n) )",
    "{ §\n} >out",
    "true && { §\n}",
    "true | { §\n}",
    "if true; then §\nfi",
    "for i in 1; do §\ndone",
    "case x in x) §\n;; esac",
    "case x in (x) §\nesac",
    "f() { §\n}; f",
    "echo $( §\n)",
    "echo \"$( §\n)\"",
    "x=$( §\n)",
    "x=(a $( §\n))",
    "echo ${u:-$( §\n)}",
    "echo \"${u:-\"$( §\n)\"}\"",
    "echo $((0$( §\n)))",
    "[[ -n $( §\n) ]]",
    "cat <( §\n)",
    "cat <<< \"$( §\n)\"",
    "cat <<E - $( §\n)\nE",
    "true # it's )\n§",
    "cat <<'Q'\n' \" )\nQ\n§",
    "eval %",
    "c=(eval %); \"${c[@]}\"",
    "r() { \"$@\"; }; r eval %",
    "r() { shift; \"$@\"; }; r true eval %",
    "$(command -v no-such-program) eval %",
    "bash -ec %",
    "env A=1 nice -n 1 bash -c %",
    "bash <<< %",
    "echo % | bash",
    "trap % EXIT",
    "echo 1 | xargs bash -c %",
    "find . -maxdepth 0 -exec bash -c % \\;",
    "c=%; eval \"$c\"",
];
const MARKERS: &[&str] = &[
    "marker",
    "m'ar'\"k\"er x",
    "\\marker",
    "$'\\x6darker'",
    "{marker,x}",
    "mar\\\nker",
    "A=1 marker",
];
const MENTIONS: &[&str] = &[
    "echo marker",
    "echo '$(marker)'",
    "echo \"; marker \\$(marker)\"",
    "true # ; marker",
    "cat <<'M'\n$(marker)\nmarker\nM",
    "command -v marker",
    "echo \\; marker",
    "x='`marker`'",
];

fn nested(cores: &'static [&'static str]) -> impl Strategy<Value = String> {
    (select(cores), prop::collection::vec(select(RUNNERS), 0..5)).prop_map(|(core, runners)| {
        runners.iter().fold(core.to_owned(), |script, runner| match runner.contains('§') {
            true => runner.replace('§', &script),
            false => runner.replace('%', &format!("'{}'", script.replace('\'', "'\\''"))),
        })
    })
}

fn has_marker(reading: &Reading) -> bool {
    reading.commands.iter().any(|command| command.program.text == "marker")
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn token_soup_never_panics(soups in prop::collection::vec(prop::collection::vec(select(SOUP), 0..24), 8)) {
        soups.iter().for_each(|soup| _ = read(&soup.concat(), "."));
    }

    #[test]
    fn mutated_commands_never_panic(
        script in select(crate::table::cases().map(|(script, _)| script).collect::<Vec<_>>()),
        edits in prop::collection::vec((any::<Index>(), 0..3usize, select(SOUP)), 1..6),
    ) {
        let mut chars: Vec<char> = script.chars().collect();
        for (at, removed, inserted) in edits {
            let at = at.index(chars.len() + 1);
            chars.splice(at..chars.len().min(at + removed), inserted.chars());
            read(&chars.iter().collect::<String>(), "/w");
        }
    }

    #[test]
    fn a_command_that_runs_is_found_or_unknown(script in nested(MARKERS)) {
        let reading = read(&script, "/w");
        prop_assert!(has_marker(&reading) || !reading.unknowns.is_empty(), "{reading:?}");
    }

    #[test]
    fn a_command_that_is_only_mentioned_is_never_found(script in nested(MENTIONS)) {
        let reading = read(&script, "/w");
        let parsed = !reading.unknowns.iter().any(|phrase| phrase == "text that does not parse");
        prop_assert!(!(parsed && has_marker(&reading)), "{reading:?}");
    }
}
