//! Programs that are not written out, but whose name can be told: by a search, a default, or the end of a path.

use crate::queries::{FOLDER_QUERIES, inside, is_listed, is_plain_name, plain_words, substituted};
use crate::reader::{Reader, Scope};
use crate::words::is_name_char;

/// The commands in `$(which A || command -v B || echo C)` or its like, each with the program that it gives.
pub fn searches(text: &str) -> Option<Vec<(&str, &str)>> {
    let search = |(place, command)| {
        let words = plain_words(command)?;
        let name = match words[..] {
            ["which", name]
            | ["command", "-v", name]
            | ["type", "-p" | "-P", name]
            | ["asdf" | "mise" | "nvm" | "pyenv" | "rbenv" | "rustup", "which", name]
            | ["conda" | "hatch" | "pdm" | "pipenv" | "poetry" | "uv", "run", "which", name]
            | ["conda", "run", "-n", _, "which", name]
            | ["xcrun", "-f" | "--find", name] => name,
            ["uv", "python", "find", ..] => "python",
            ["cabal", "list-bin", target] => target.rsplit(':').next()?,
            ["echo", path] if place > 0 && !path.trim_start_matches("$HOME/").contains('$') => {
                return path
                    .rsplit('/')
                    .next()
                    .is_some_and(is_plain_name)
                    .then_some(("echo", path));
            }
            _ => return None,
        };
        is_plain_name(name).then_some((words[0], name))
    };
    inside(text)?.split("||").enumerate().map(search).collect()
}

impl Reader<'_> {
    /// The programs that a word may stand for. It is empty if they cannot be told.
    pub fn programs_found<'t>(&mut self, text: &'t str) -> Vec<&'t str> {
        let searches = searches(text).unwrap_or_default();
        let are_real = searches.iter().all(|(command, _)| self.is_program(command));
        searches.into_iter().filter(|_| are_real).map(|(_, name)| name).collect()
    }

    /// The name of a program, if only its folder is in doubt. In quotes, any folder will do.
    pub fn program_name<'t>(
        &mut self,
        text: &'t str,
        is_quoted: bool,
        scope: &Scope,
    ) -> Option<&'t str> {
        if matches!(text, "$SHELL" | "${SHELL}") {
            return self.is_inherited("SHELL").then_some("sh");
        }
        // As in `${CC:-gcc}`, the default says what kind of program it is.
        if let Some((variable, name)) =
            text.strip_prefix("${").and_then(|it| it.strip_suffix('}')?.split_once(":-"))
        {
            let is_own_default =
                self.value_of(variable, scope).is_some_and(|it| it.text == text && !it.known)
                    && variable.starts_with(|c: char| c.is_ascii_uppercase());
            let is_sure = is_own_default || self.expands_only_environment(&format!("${variable}"));
            return (is_plain_name(name) && is_sure).then_some(name);
        }
        let (start, name) = text.rsplit_once('/').filter(|(_, name)| is_plain_name(name))?;
        // `is_program` is false after `declare -n`, which can make any variable a list.
        if is_quoted && self.is_program(name) {
            return Some(name);
        }
        let (query, folder) = start.split_at(start.find(')').map_or(0, |at| at + 1));
        let is_sure = match substituted(query) {
            Some(words) => {
                is_listed(FOLDER_QUERIES, &words)
                    && self.is_program(words[0])
                    && self.expands_only_environment(&words.join("/").replace("$0", ""))
            }
            None => query.is_empty() && folder.contains('$'),
        };
        (is_sure && self.expands_only_environment(folder)).then_some(name)
    }

    /// Whether all that is not known of `text` comes from variables that the script does not set.
    fn expands_only_environment(&mut self, text: &str) -> bool {
        !text.contains(|c: char| c.is_whitespace() || "`()*?[".contains(c))
            && text.split('$').skip(1).all(|rest| {
                let name = rest
                    .trim_start_matches('{')
                    .split(|c: char| !is_name_char(c))
                    .next()
                    .unwrap_or_default();
                name.starts_with(|c: char| c.is_ascii_uppercase())
                    && !name.starts_with("BASH")
                    && name != "REPLY"
                    && self.is_inherited(name)
            })
    }
}
