//! Follows the variables that the text sets.
//!
//! A variable has a value only if one place in the whole text sets it, and only where that place has surely run. So no
//! function, trap, failed assignment or later round of a loop can leave another value in it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::Word;
use crate::queries::{is_query, is_under_substitution};
use crate::reader::{Reader, Scope};
use crate::words::{is_name, is_name_char};

/// The shell itself changes these, or ignores what they are set to.
const SHELLS_OWN: &str = "_ COPROC DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS HISTCMD HOME LINENO MAPFILE \
    OLDPWD OPTARG OPTIND PIPESTATUS PPID PWD RANDOM REPLY SECONDS SHELLOPTS SRANDOM UID argv path status";

const MAX_VARIABLES: usize = 256;
const MAX_VALUE_BYTES: usize = 4096;

/// The name under which a function's arguments are kept.
pub const ARGUMENTS: &str = "@";

pub type Variables = Rc<BTreeMap<String, Value>>;

#[derive(Clone)]
pub enum Value {
    Text(Word),
    List(Vec<Word>),
}

impl Value {
    fn size(&self) -> usize {
        match self {
            Self::Text(word) => word.text.len(),
            Self::List(words) => words.iter().map(|word| word.text.len() + 1).sum(),
        }
    }
}

impl Scope {
    /// For text that does not share the arguments of the function around it.
    pub fn forget_arguments(&mut self) {
        if self.variables.contains_key(ARGUMENTS) {
            Rc::make_mut(&mut self.variables).remove(ARGUMENTS);
        }
    }
}

/// What the text does to names, anywhere in it. A function or an alias is listed as `NAME()`.
#[derive(Default)]
pub struct NameFacts {
    set: BTreeSet<String>,
    set_twice: BTreeSet<String>,
    /// It may set any variable, or changes how words are split.
    pub sets_any: bool,
}

impl NameFacts {
    /// Adds the names that one reading has set, once for each place.
    pub fn add(&mut self, names: &[String]) {
        let mut seen = BTreeSet::new();
        self.set_twice.extend(names.iter().filter(|name| !seen.insert(*name)).cloned());
        self.set.extend(seen.into_iter().cloned());
    }

    /// Whether a reading that took these things for granted is right.
    pub fn bear_out(&self, assumed: &Assumptions) -> bool {
        let is_empty = assumed.set_once.is_empty() && assumed.unset.is_empty();
        is_empty
            || !self.sets_any
                && assumed.set_once.is_disjoint(&self.set_twice)
                && assumed.unset.is_disjoint(&self.set)
    }
}

/// What a reading has taken for granted about text that it had not reached.
#[derive(Default)]
pub struct Assumptions {
    set_once: BTreeSet<String>,
    unset: BTreeSet<String>,
}

/// Whether a value can take its variable's place outside quotes. Text that is not known is no use once it may be several words.
pub fn is_usable_unquoted(value: &Word) -> bool {
    value.known || !value.text.contains(char::is_whitespace) || is_query(&value.text)
}

impl Reader<'_> {
    /// Notes a place that sets a variable.
    pub fn note_variable(&mut self, name: &str) {
        self.facts.note_variable(name);
        self.facts.names.sets_any |= name == "IFS";
        self.names_set.push(name.into());
    }

    pub fn note_function(&mut self, name: &str) {
        self.names_set.push(format!("{name}()"));
    }

    /// Notes every name in arithmetic that may assign.
    pub fn note_arithmetic(&mut self, text: &str) {
        if text.contains('=') || text.contains("++") || text.contains("--") {
            let names = text.split(|c: char| !is_name_char(c));
            names.filter(|name| is_name(name)).for_each(|name| self.note_variable(name));
        }
    }

    /// Gives a variable a text for the rest of `scope`, if that is of any use.
    pub fn bind(&mut self, name: &str, value: &Word, scope: &mut Scope) {
        if is_usable_unquoted(value) || is_under_substitution(&value.text) {
            self.bind_value(name, Value::Text(value.clone()), scope);
        }
    }

    pub fn bind_value(&mut self, name: &str, value: Value, scope: &mut Scope) {
        let is_own =
            name.starts_with("BASH") || SHELLS_OWN.split_ascii_whitespace().any(|it| it == name);
        let fits = value.size() <= MAX_VALUE_BYTES && scope.variables.len() < MAX_VARIABLES;
        if fits && !is_own && self.try_spend(scope.variables.len()) {
            Rc::make_mut(&mut scope.variables).insert(name.into(), value);
        }
    }

    pub fn value_of<'s>(&mut self, name: &str, scope: &'s Scope) -> Option<&'s Word> {
        match self.look_up(name, scope)? {
            Value::Text(word) => Some(word),
            Value::List(_) => None,
        }
    }

    /// The words of `"$@"` or `"${NAME[@]}"`, if that is all of the written word.
    pub fn list_in(&mut self, written: &str, scope: &Scope) -> Option<Vec<Word>> {
        let name = match written {
            "\"$@\"" => self.is_inherited(ARGUMENTS).then_some(ARGUMENTS)?,
            _ => written.strip_prefix("\"${")?.strip_suffix("[@]}\"")?,
        };
        match self.look_up(name, scope)? {
            Value::List(words) => Some(words.clone()),
            Value::Text(_) => None,
        }
    }

    fn look_up<'s>(&mut self, name: &str, scope: &'s Scope) -> Option<&'s Value> {
        let facts = &self.facts.names;
        let value = scope
            .variables
            .get(name)
            .filter(|_| !facts.sets_any && !facts.set_twice.contains(name))?;
        self.assumed.set_once.insert(name.into());
        self.try_spend(value.size()).then_some(value)
    }

    /// Whether the text leaves a variable as the environment has it.
    pub fn is_inherited(&mut self, name: &str) -> bool {
        let is_inherited = !self.facts.names.sets_any && !self.facts.names.set.contains(name);
        self.assumed.unset.extend(is_inherited.then(|| name.into()));
        is_inherited
    }

    /// Whether a name means the program, and not a function or an alias of the text's.
    pub fn is_program(&mut self, name: &str) -> bool {
        self.is_inherited(&format!("{name}()"))
    }
}
