//! Each limit obeyed and broken, on a small stack.

use checkrein_shell::{Reading, read};

fn read_on_small_stack(script: &str) -> Reading {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(512 << 10);
        thread
            .spawn_scoped(scope, || read(script, "/w"))
            .expect("a thread starts")
            .join()
            .expect("no panic")
    })
}

fn nest(open: &str, close: &str, depth: usize) -> String {
    format!("{}a{}", open.repeat(depth), close.repeat(depth))
}

const NESTINGS: &[(&str, &str)] = &[
    ("( ", " )"),
    ("{ ", "; }"),
    ("x $(", ")"),
    ("x \"$(", ")\""),
    ("x <(", ")"),
    ("if x; then ", "; fi"),
    ("while x; do ", "; done"),
    ("case x in x) ", "\nesac"),
    ("f() { ", "; }"),
    ("function f { x }; ", "; }"),
    ("coproc ", ""),
    ("eval ", ""),
    ("sudo ", ""),
    ("find -exec ", ""),
];

#[test]
fn moderate_nesting_is_read() {
    for (open, close) in NESTINGS {
        for depth in 1..=10 {
            let reading = read_on_small_stack(&nest(open, close, depth));
            assert_eq!(reading.unknowns, [""; 0], "{depth} of {open}");
            assert!(
                reading.commands.iter().any(|command| command.program.text == "a"),
                "{depth} of {open}"
            );
        }
    }
}

#[test]
fn deep_nesting_is_unknown() {
    for (open, close) in NESTINGS {
        for depth in [40, 20_000] {
            assert!(
                !read_on_small_stack(&nest(open, close, depth)).unknowns.is_empty(),
                "{depth} of {open}"
            );
        }
    }
}

#[test]
fn text_that_makes_the_parser_backtrack_is_unknown() {
    let units = [
        "(",
        "$(",
        "${x:-",
        "$((",
        "$[",
        "a[",
        "a[${",
        "! ",
        "a && ",
        "{a,",
        "case x in x) ",
        ";; esac) case x in x) ",
    ];
    for unit in units {
        for (prefix, count) in [
            ("", 5),
            ("", 16),
            ("", 31),
            ("[[ ", 31),
            ("[[ a =~ ", 31),
            ("[[ ", 4_000),
            ("", 10_000),
        ] {
            let reading = read_on_small_stack(&format!("{prefix}{}", unit.repeat(count)));
            assert!(
                count < 4_000 || !reading.unknowns.is_empty() || reading.commands.is_empty(),
                "{prefix} and {count} of {unit}"
            );
        }
    }
}

#[test]
fn an_empty_tag_does_not_hang_the_tokenizer() {
    for script in ["cat <<'' ", "cat <<\"\" \\", "cat <<'' #", "x $(cat <<'' ", "x ${a:-<<'' "] {
        read_on_small_stack(script);
    }
}

#[test]
fn brackets_in_documents_and_quotes_are_not_nesting() {
    let body = "if (a[ { ((it's :) ${b $(c\n".repeat(2_000);
    let quoted = body.replace('\'', "");
    for script in [
        format!("cat >a <<'EOF'\n{body}EOF"),
        format!("git commit -m \"$(cat <<'EOF'\n{body}EOF\n)\""),
        format!("cat <<EOF\n{}EOF", body.replace('$', "")),
        format!("echo '{quoted}'"),
        format!("echo \"{}\"", body.replace('$', "")),
    ] {
        assert_eq!(read_on_small_stack(&script).unknowns, [""; 0], "{}", &script[..20]);
    }
}

#[test]
fn long_flat_scripts_are_not_nesting() {
    let line = "if [[ a && ! b ]]; then (x); fi; for i in 1; do { y; } done; case a in a) z;; esac | sort\n";
    let reading = read_on_small_stack(&line.repeat(200));
    assert_eq!((reading.commands.len(), reading.unknowns), (1000, vec![]));
}

#[test]
fn text_is_read_up_to_a_mebibyte() {
    let comment = |bytes: usize| "#".repeat(bytes);
    assert_eq!(read_on_small_stack(&comment(1 << 20)), Reading::default());
    assert_eq!(
        read_on_small_stack(&comment((1 << 20) + 1)).unknowns,
        ["text of more than 1048576 bytes"]
    );
}

#[test]
fn two_thousand_commands_are_listed() {
    assert_eq!(read_on_small_stack(&"a\n".repeat(2_000)).unknowns, [""; 0]);
    let reading = read_on_small_stack(&"a\n".repeat(2_001));
    assert_eq!(
        (reading.commands.len(), reading.unknowns),
        (2_000, vec!["more than 2000 commands".into()])
    );
}

#[test]
fn braces_give_up_to_1024_words() {
    let args = |count| {
        read_on_small_stack(&format!("a {}", "{a,b}".repeat(count))).commands.remove(0).args
    };
    assert_eq!(args(10).len(), 1_024);
    assert!(matches!(args(11).as_slice(), [word] if !word.known));
}

#[test]
fn what_commands_inherit_cannot_multiply() {
    let reading =
        read_on_small_stack(&format!("A={} sh -c '{}'", "x".repeat(100_000), "a;".repeat(1_000)));
    assert!(reading.commands.len() < 100);
    assert_eq!(reading.unknowns, ["text that is too complex"]);
}
