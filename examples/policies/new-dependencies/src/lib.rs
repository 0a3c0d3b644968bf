//! An example policy. Models invent package names, and attackers publish packages under them, so a
//! person looks at each name once before it is installed.

use std::collections::BTreeSet;

use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options};

/// Asks before a package is installed that its user has not approved before.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct NewDependencies {
    /// Packages that need no approval, such as `npm:react`, `pypi:requests` or `crates:serde`.
    trusted: Vec<String>,
}

/// The packages that the user has approved, in any session.
const APPROVED: State<BTreeSet<String>> = State::new(Scope::User, "approved");

/// Each registry, its installers, and the words after them that add a package.
const INSTALLERS: [(&str, &[&str], &[&str]); 3] = [
    ("npm", &["npm", "pnpm", "yarn", "bun"], &["install", "i", "add"]),
    ("pypi", &["pip", "pip3", "uv", "poetry"], &["install", "add"]),
    ("crates", &["cargo"], &["add", "install"]),
];

/// The installers' options whose value is no package.
const VALUED: [&str; 7] =
    ["-r", "--requirement", "-F", "--features", "--prefix", "--path", "--version"];

impl Policy for NewDependencies {
    const NAME: &str = "example.new_dependencies";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let Some(call) = event.tool_call() else { return Ok(Verdict::Abstain) };
        let Some(packages) = call.commands().iter().map(packages).collect::<Option<Vec<_>>>()
        else {
            return Ok(Verdict::deny(
                "A package's name is not known until this runs. Write it out.",
            ));
        };
        let mut approved = APPROVED.get()?;
        let is_new =
            |package: &String| !approved.contains(package) && !self.trusted.contains(package);
        let new: BTreeSet<String> = packages.into_iter().flatten().filter(is_new).collect();
        if new.is_empty() {
            return Ok(call.ask_about_unknowns().unwrap_or(Verdict::Abstain));
        }
        let names = Vec::from_iter(new.iter().cloned()).join(", ");
        // A write beside an ASK lands only if the person approves.
        approved.extend(new);
        APPROVED.set(&approved)?;
        Ok(Verdict::ask(format!(
            "This installs packages that you have not approved before: {names}."
        )))
    }
}

/// The packages that a command adds, or none if one of them cannot be known.
fn packages(command: &Command) -> Option<Vec<String>> {
    let (program, words) = (command.name(), Options::parse(&command.args(), &VALUED).operands);
    let (program, words) = match words.split_first() {
        Some((first, rest)) if first.text == "pip" => ("pip", rest),
        _ => (program.as_str(), &words[..]),
    };
    let installer = INSTALLERS.iter().find(|(_, programs, verbs)| {
        programs.contains(&program)
            && words.first().is_some_and(|verb| verbs.contains(&&*verb.text))
    });
    let Some((registry, ..)) = installer else { return Some(Vec::new()) };
    let named = words[1..].iter().filter(|word| !word.text.starts_with(['.', '/']));
    named
        .map(|word| word.known.then(|| format!("{registry}:{}", without_version(&word.text))))
        .collect()
}

/// `@scope/name@1` gives `@scope/name`, and `name[extra]>=2` gives `name`. An alias or an address is
/// kept whole, since it may lead anywhere.
fn without_version(spec: &str) -> &str {
    let end = spec.char_indices().skip(1).find(|(_, c)| "@=<>~![".contains(*c));
    end.filter(|(at, _)| !spec[*at..].contains([':', '/'])).map_or(spec, |(at, _)| &spec[..at])
}

export_policies!(NewDependencies);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_no_part_of_a_name_and_an_alias_is() {
        for (spec, name) in [
            ("@types/node@22", "@types/node"),
            ("uvicorn[standard]>=1", "uvicorn"),
            ("react@npm:other", "react@npm:other"),
        ] {
            assert_eq!(without_version(spec), name);
        }
    }
}
