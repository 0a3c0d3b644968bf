//! Finds the calls in a short program that run a command, or read or remove a path, where their arguments are written out.
//!
//! Six languages share this reader, since it needs no more than their names, strings and brackets.

mod tokens;

use self::tokens::{Token, tokens};
use crate::Word;

/// The most tokens that one call's arguments are looked for in.
const MAX_CALL_TOKENS: usize = 200;
const MAX_SEARCHED_TOKENS: usize = 1000;
const MAX_EFFECTS: usize = 100;

/// Stands for a part of a value that the code works out.
const COMPUTED: &str = "${value}";

const REMOVE_TREES: &str = "rmtree rm_rf rm_r remove_tree remove_dir remove_entry remove_entry_secure removeSync emptyDirSync rimraf";
const REMOVE_FILES: &str =
    "os.remove Deno.remove File.delete FileUtils.rm rm rm_f rmSync rmdirSync unlink unlinkSync";
const READ_FILES: &str =
    "File.read IO.read file_get_contents open readFile readFileSync readTextFileSync";
/// Names in an argument that leave its value as it is.
const TRANSPARENT: &str = "Path abspath environ expand_path expanduser get getenv join realpath require resolve str ENV $ENV";

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    Perl,
    Ruby,
    Php,
    Awk,
}

impl Language {
    pub fn of(program: &str) -> Option<Self> {
        Some(match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "python" | "pypy" => Self::Python,
            "node" | "nodejs" | "deno" | "tsx" => Self::JavaScript,
            "perl" => Self::Perl,
            "ruby" => Self::Ruby,
            "php" => Self::Php,
            "awk" | "gawk" | "mawk" => Self::Awk,
            _ => return None,
        })
    }

    fn runs_a_command(self, name: &str, code: &str) -> bool {
        let (owner, last) = name.rsplit_once('.').unwrap_or(("", name));
        let is = |names| is_among(last, names);
        match self {
            Self::Python => {
                is("system popen") && is_among(owner, " os")
                    || is("run call check_call check_output Popen getoutput getstatusoutput")
                        && (is_among(owner, "subprocess sp")
                            || owner.is_empty() && code.contains("from subprocess"))
            }
            Self::JavaScript => {
                code.contains("child_process")
                    && (is("execSync execFileSync spawnSync")
                        || is("exec execFile spawn") && is_among(owner, " child_process cp"))
            }
            _ => {
                is_among(name, "system exec shell_exec passthru popen spawn IO.popen Kernel.system")
            }
        }
    }
}

pub enum Effect {
    /// Shell text.
    Script(Word),
    /// A program and its arguments.
    Command(Vec<Word>),
}

pub fn effects(language: Language, code: &Word) -> Vec<Effect> {
    let tokens = tokens(language, code);
    // Each variable is looked for in all of these, so long code has none.
    let searched = if tokens.len() <= MAX_SEARCHED_TOKENS { &tokens[..] } else { &[] };
    let effect = |(at, token): (usize, &Token)| match token {
        Token::Backquoted(script) => Some(Effect::Script(script.clone())),
        Token::Name(name) => {
            let last = name.rsplit(['.', ':']).next()?;
            let is = |names| is_among(name, names) || is_among(last, names);
            let (runs, is_tree) = (language.runs_a_command(name, &code.text), is(REMOVE_TREES));
            let reads = is_among(name, READ_FILES) || last.starts_with("read") && is(READ_FILES);
            let arguments = (runs || reads || is_tree || is(REMOVE_FILES))
                .then(|| arguments(&tokens[at + 1..]))?;
            let value = |expression: &[Token]| value(expression, searched);
            if runs {
                return command(&arguments, value);
            }
            let is_recursive =
                arguments.iter().skip(1).any(|it| it.contains(&Token::Name("recursive")));
            let path =
                arguments.first().map(|it| value(it)).filter(|it| it.known && !it.text.is_empty());
            // What is removed by a computed path is taken for what the code has searched for.
            let path = path.or_else(|| searched_glob(searched).filter(|_| !reads))?;
            if reads {
                let is_mode = |it: &Token| matches!(it, Token::Text(mode) if mode.text.len() <= 3 && mode.text.contains(['w', 'a', 'x']));
                let writes = arguments.iter().skip(1).any(|it| it.iter().any(is_mode));
                return (!writes).then(|| {
                    Effect::Command(vec![Word::literal("cat"), Word::literal("--"), path])
                });
            }
            let options = Word::literal(if is_tree || is_recursive { "-r" } else { "-f" });
            Some(Effect::Command(vec![Word::literal("rm"), options, Word::literal("--"), path]))
        }
        _ => None,
    };
    tokens.iter().enumerate().filter_map(effect).take(MAX_EFFECTS).collect()
}

/// The first literal glob that the code expands, as in `glob("*.md")` and `Path("docs").rglob("*.md")`.
fn searched_glob(tokens: &[Token]) -> Option<Word> {
    tokens.iter().enumerate().find_map(|(at, token)| {
        let Token::Name(name) = token else { return None };
        let method =
            name.rsplit('.').next().filter(|it| is_among(it, "glob globSync iglob rglob"))?;
        let pattern = value(arguments(&tokens[at + 1..]).first()?, tokens);
        let folder = match &tokens[..at] {
            [.., Token::Text(folder), Token::Sign(')'), Token::Sign('.')] if folder.known => {
                format!("{}/", folder.text)
            }
            // It is a method of some folder that is computed.
            [.., Token::Sign('.')] => return None,
            _ if name.split_once('.').is_some_and(|(owner, _)| !is_among(owner, "Dir fs glob")) => {
                return None;
            }
            _ => String::new(),
        };
        let depth = if method == "rglob" { "**/" } else { "" };
        pattern.known.then(|| Word {
            glob: true,
            ..Word::literal(format!("{folder}{depth}{}", pattern.text))
        })
    })
}

/// One text is a script. A list, or several texts, are a program and its arguments.
fn command(arguments: &[&[Token]], value: impl Fn(&[Token]) -> Word) -> Option<Effect> {
    let is_positional =
        |it: &&&[Token]| !it.contains(&Token::Sign('=')) && !it.contains(&Token::Sign(':'));
    let (mut words, mut has_list) = (Vec::new(), false);
    for argument in arguments.iter().take_while(is_positional) {
        match argument {
            [Token::Sign('['), ..] => {
                has_list = true;
                words.extend(self::arguments(argument).into_iter().map(&value));
            }
            _ if words.is_empty()
                || matches!(argument, [Token::Text(text)] if text.text.len() > 1) =>
            {
                words.push(value(argument))
            }
            _ => break,
        }
    }
    match &words[..] {
        [] => None,
        [first, ..] if first.text.starts_with(COMPUTED) => None,
        [script] if !has_list => Some(Effect::Script(script.clone())),
        _ => Some(Effect::Command(words)),
    }
}

/// The arguments of a call, or the items of a list, that start here. Perl and Ruby need no brackets.
fn arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let first = match tokens.first() {
        Some(Token::Sign('(' | '[')) => 1,
        Some(Token::Text(_)) => 0,
        _ => return Vec::new(),
    };
    let tokens = &tokens[first..tokens.len().min(MAX_CALL_TOKENS)];
    let (mut all, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().chain([&Token::Sign(';')]).enumerate() {
        match token {
            Token::Sign('(' | '[' | '{') => depth += 1,
            Token::Sign(')' | ']' | '}') if depth > 0 => depth -= 1,
            Token::Sign('\n') if first == 1 => {}
            Token::Sign(sign @ (',' | ')' | ']' | '}' | ';' | '\n')) if depth == 0 => {
                let item = &tokens[start..at];
                all.extend(
                    item.iter().position(|it| *it != Token::Sign('\n')).map(|from| &item[from..]),
                );
                start = at + 1;
                if *sign != ',' {
                    break;
                }
            }
            _ => {}
        }
    }
    all
}

/// What an expression of texts, joins, the home folder and variables of `all` comes to.
fn value(expression: &[Token], all: &[Token]) -> Word {
    let mut word = Word::literal("");
    let mut last_name = "";
    for token in expression {
        let part = match token {
            Token::Text(_) if last_name == "require" => None,
            Token::Text(text)
                if text.text == "HOME" && last_name.to_lowercase().contains("env") =>
            {
                Some(Word::literal("~"))
            }
            Token::Text(text) => Some(text.clone()),
            Token::Sign(',' | '/') => Some(Word::literal("/")),
            Token::Sign('(' | ')' | '[' | ']' | '{' | '}' | '+' | '.' | '\n') => continue,
            Token::Name(name) => match name.rsplit('.').next().unwrap_or(name) {
                "home" | "homedir" | "HOME" => Some(Word::literal("~")),
                "getcwd" | "cwd" | "pwd" => Some(Word::literal(".")),
                last if is_among(last, TRANSPARENT) => None,
                _ => Some(variable(name, all).unwrap_or(Word::unknown(COMPUTED))),
            },
            Token::Sign(_) | Token::Backquoted(_) => Some(Word::unknown(COMPUTED)),
        };
        last_name = if let Token::Name(name) = token { name } else { "" };
        word.known &= part.as_ref().is_none_or(|it| it.known);
        word.text.extend(part.map(|it| it.text));
    }
    word
}

/// The value of a variable that is set once, to an expression without variables.
fn variable(name: &str, all: &[Token]) -> Option<Word> {
    let mut places = (0..all.len())
        .filter(|at| matches!(&all[*at..], [Token::Name(it), Token::Sign('='), ..] if *it == name));
    let rest = &all[places.next().filter(|_| places.next().is_none())? + 2..];
    let length = rest
        .iter()
        .take(MAX_CALL_TOKENS)
        .take_while(|it| !matches!(it, Token::Sign(';' | '\n')))
        .count();
    Some(value(&rest[..length], &[])).filter(|it| it.known)
}

fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}
