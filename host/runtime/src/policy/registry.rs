//! The `registry` interface, through which a component describes itself.

use checkrein_config::schema::Schema;
use checkrein_model::{Phase, strict};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::wit::registry::Handler;
use super::{Job, PolicyGuest, wit};
use crate::GuestError;

const MAX_NAME_BYTES: usize = 128;
const NO_PARAMETERS: &str = r#"{"type": "object", "additionalProperties": false}"#;

/// What a component says of one of its policies.
pub struct Description {
    /// The handler's name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// What it does.
    pub summary: String,
    /// The events that it receives.
    pub phases: Vec<Phase>,
    /// The schema of its parameters.
    pub schema: Schema,
    /// Whether no ALLOW skips it.
    pub always: bool,
    /// Whether it never settles a level.
    pub objects_only: bool,
    /// Whether it masks text, and so is consulted ahead of the chain.
    pub masks: bool,
    /// Whether one instance may judge the events of many sessions.
    pub reusable: bool,
    /// The capabilities that it cannot work without.
    pub needs: Vec<String>,
}

impl Description {
    /// The [capabilities](Self::capabilities) of several handlers, each once.
    pub fn capabilities_of(handlers: &[Self]) -> Vec<String> {
        let all: std::collections::BTreeSet<&str> =
            handlers.iter().flat_map(Self::capabilities).collect();
        all.into_iter().map(String::from).collect()
    }

    /// The grants that it needs, and `mask` if it may hide text from the policies after it.
    pub fn capabilities(&self) -> impl Iterator<Item = &str> {
        self.needs.iter().map(String::as_str).chain(self.masks.then_some("mask"))
    }

    /// The first sentence of its summary.
    pub fn headline(&self) -> String {
        let paragraph = self.summary.split("\n\n").next().unwrap_or_default().replace('\n', " ");
        paragraph.split_inclusive(". ").next().unwrap_or_default().trim().into()
    }
}

/// A description that has not been checked yet.
#[derive(Default)]
pub struct Draft {
    name: String,
    version: String,
    summary: String,
    phases: Vec<String>,
    schema: Option<String>,
    always: bool,
    objects_only: bool,
    masks: bool,
    reusable: bool,
    needs: Vec<String>,
}

pub fn check(drafts: Vec<Draft>) -> Result<Vec<Description>, GuestError> {
    if drafts.is_empty() {
        return Err(GuestError::malformed("it declares no policy"));
    }
    drafts.into_iter().map(Draft::check).collect()
}

impl Draft {
    fn check(self) -> Result<Description, GuestError> {
        let Self {
            name,
            version,
            summary,
            phases,
            schema,
            always,
            objects_only,
            masks,
            reusable,
            needs,
        } = self;
        let flaw = |cause: String| GuestError::malformed(format!("the policy {name:?} {cause}"));
        let well_formed = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
        if !well_formed || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            return Err(flaw(format!(
                "needs a name of 1 to {MAX_NAME_BYTES} ASCII letters, digits, `_`, `-` and `.`"
            )));
        }
        if phases.is_empty() {
            return Err(flaw("asks for no phase, so it would never run".into()));
        }
        let phases = (phases.iter())
            .map(|phase| {
                Phase::named(phase).ok_or_else(|| {
                    flaw(format!("asks for the phase {phase:?}, which this host does not have"))
                })
            })
            .collect::<Result<_, _>>()?;
        let schema = strict::json(schema.as_deref().unwrap_or(NO_PARAMETERS))
            .map_err(|error| error.to_string())
            .and_then(Schema::new)
            .map_err(|error| flaw(format!("has a parameter schema that is not valid: {error}")))?;
        Ok(Description {
            name,
            version,
            summary,
            phases,
            schema,
            always,
            objects_only,
            masks,
            reusable,
            needs,
        })
    }
}

impl PolicyGuest {
    fn drafts(&mut self, bytes: usize) -> Result<&mut Vec<Draft>, GuestError> {
        self.output.spend(bytes)?;
        match &mut self.job {
            Job::Describing(drafts) => Ok(drafts),
            _ => Err(GuestError::malformed("it used the registry outside `describe`")),
        }
    }

    fn draft(
        &mut self,
        handler: &Resource<Handler>,
        bytes: usize,
    ) -> Result<&mut Draft, GuestError> {
        let draft = self.drafts(bytes)?.get_mut(handler.rep() as usize);
        draft.ok_or_else(|| GuestError::malformed("it used a handler that it did not declare"))
    }
}

impl wit::registry::Host for PolicyGuest {}

impl wit::registry::HostHandler for PolicyGuest {
    fn new(&mut self, name: String, version: String, summary: String) -> Result<Resource<Handler>> {
        let drafts = self.drafts(name.len() + version.len() + summary.len())?;
        let handler = Resource::new_own(drafts.len().try_into()?);
        drafts.push(Draft { name, version, summary, ..Draft::default() });
        Ok(handler)
    }

    fn phase(&mut self, handler: Resource<Handler>, name: String) -> Result<()> {
        self.draft(&handler, name.len())?.phases.push(name);
        Ok(())
    }

    fn params_schema(&mut self, handler: Resource<Handler>, schema: String) -> Result<()> {
        let bytes = schema.len();
        self.draft(&handler, bytes)?.schema = Some(schema);
        Ok(())
    }

    fn always(&mut self, handler: Resource<Handler>) -> Result<()> {
        self.draft(&handler, 0)?.always = true;
        Ok(())
    }

    fn objects_only(&mut self, handler: Resource<Handler>) -> Result<()> {
        self.draft(&handler, 0)?.objects_only = true;
        Ok(())
    }

    fn masks(&mut self, handler: Resource<Handler>) -> Result<()> {
        self.draft(&handler, 0)?.masks = true;
        Ok(())
    }

    fn reusable(&mut self, handler: Resource<Handler>) -> Result<()> {
        self.draft(&handler, 0)?.reusable = true;
        Ok(())
    }

    fn needs(&mut self, handler: Resource<Handler>, capability: String) -> Result<()> {
        self.draft(&handler, capability.len())?.needs.push(capability);
        Ok(())
    }

    fn drop(&mut self, _: Resource<Handler>) -> Result<()> {
        Ok(())
    }
}
