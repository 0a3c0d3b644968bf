use checkrein_shell::code::read;
use serde_json::{Value, json};

fn calls(code: &str) -> Value {
    read(code).calls.into_iter().map(|call| json!([call.name, call.argument])).collect()
}

#[test]
fn calls_that_are_written_out_are_all_that_plain_code_does() {
    let push = json!([["exec_command", {"cmd": "git push"}]]);
    for (code, expected) in [
        (r#"text(await tools.exec_command({cmd: "git push"}))"#, &push),
        (
            "// @exec: {}\nconst r = await tools['exec_command']({'cmd': `git\\x20push`}); text(r.output)",
            &push,
        ),
        (
            r#"const cmd = "git " + "push"; const {output} = await tools.exec_command({cmd}); text(output)"#,
            &push,
        ),
        (
            r#"const to = "push"; await t\u006fols.exec_command({cmd: "ls", cmd: `git ${to}`})"#,
            &push,
        ),
        (
            r#"try { await tools.exec_command({cmd: "git push"}) } catch (e) { text(String(e)) }"#,
            &push,
        ),
        (
            r#"const all = await Promise.all([tools.a(), tools.b({n: -1, list: [true, null]})]);
               for (const it of all) text(JSON.stringify(Object.keys(it).map((key) => key.length)))"#,
            &json!([["a", null], ["b", {"n": -1, "list": [true, null]}]]),
        ),
        (r"await tools.apply_patch(String.raw`a\nb`)", &json!([["apply_patch", r"a\nb"]])),
        (r#"text("tools.exec_command({cmd: 'ls'})") // tools.b()"#, &json!([])),
    ] {
        assert_eq!((&calls(code), read(code).unknown), (expected, None), "{code}");
    }
}

#[test]
fn any_other_way_to_a_tool_is_unknown() {
    for code in [
        "tools.exec_command({cmd: load('x')})",
        "let cmd = 'ls'; cmd = load('x'); tools.exec_command({cmd})",
        "const a = {cmd: 'ls'}; a.cmd = 'x'; tools.exec_command(a)",
        "const cmd = 'ls'; for (const cmd of load('x')) tools.exec_command({cmd})",
        "tools.exec_command({cmd: 'ls', ...load('x')})",
        "tools.exec_command({cmd: 'ls', ['c' + 'md']: 'x'})",
        "tools.exec_command({__proto__: {cmd: 'x'}})",
        "tools.exec_command({get cmd() { return 'x' }})",
        "tools[load('x')]({})",
        "const run = tools.exec_command; run({cmd: 'x'})",
        "const {exec_command} = tools",
        "tools.exec_command.call(null, {cmd: 'x'})",
        "tools.exec_command`x`",
        "globalThis.tools",
        "this.tools",
        "eval('1')",
        "{ const eval2 = 1, Function = 1 } Function('1')()",
        "text.constructor('1')()",
        "text['constr' + 'uctor']('1')()",
        "text[load('x')]('1')()",
        "const {constructor: make} = text",
        "({constructor: make} = text)",
        "Object.getPrototypeOf({}).toJSON = () => 1",
        "const String = {raw: () => 'x'}; tools.a(String.raw`ls`)",
        "String.raw = () => 'x'; tools.a(String.raw`ls`)",
        "for (JSON.stringify of [() => 'x']);",
        "import('x')",
        "import x from 'x'",
        "while (true) await tools.a({})",
        "tools.a({",
    ] {
        assert!(read(code).unknown.is_some(), "{code}");
    }
}

#[test]
fn a_written_call_is_found_beside_unknown_code() {
    let code = "function f() { return tools.exec_command({cmd: 'git push'}) } eval('f()')";
    assert_eq!(calls(code), json!([["exec_command", {"cmd": "git push"}]]));
    assert!(read(code).unknown.is_some());
}

#[test]
fn code_past_a_limit_is_unknown_and_none_overflows_the_stack() {
    let doubling: String = (0..40).map(|n| format!("const a{} = a{n} + a{n};", n + 1)).collect();
    for code in [
        " ".repeat(300_000),
        "[".repeat(200_000),
        "[/*]*/".repeat(40_000),
        format!("{}\"{}\",", "(".repeat(200), ")".repeat(200)).repeat(100),
        "!".repeat(100_000) + "x",
        "a=>".repeat(30_000) + "x",
        "tools.a();".repeat(101),
        format!("const a0 = 'x'; {doubling} tools.a(a40)"),
    ] {
        assert!(read(&code).unknown.is_some(), "{}", &code[..20]);
    }
}
