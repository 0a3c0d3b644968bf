//! What a run says about itself before the agent starts, and about its files afterwards.

use std::path::{Path, PathBuf};

use checkrein_agent::{Agent, Assignment, ChangedFiles, NATIVE_LLM, SandboxAccess};
use checkrein_config::{Access, AgentSettings, Driver, Preset, Unlisted};
use checkrein_gateway::Route;
use checkrein_sandbox::Isolation;

use super::RunArgs;
use crate::terminal::{escape_line, note};

const MAX_LISTED: usize = 20;

pub type Lines = Vec<(&'static str, String)>;

pub fn show(lines: &Lines) {
    lines
        .iter()
        .for_each(|(label, text)| note(format!("{label:<10} {}", escape_line(text)).trim_end()));
}

pub fn opening(
    agent: &str,
    route: &Route,
    has_own_model: bool,
    preset: Option<Preset>,
    policies: &[String],
) -> Lines {
    let has_own_model = has_own_model && !route.is_translated();
    let model = if has_own_model {
        format!("the agent's own choice, at {}", route.provider)
    } else {
        route.to_string()
    };
    let source = match () {
        () if route.scripted => " (scripted: its replies come from a file, and no model is called)",
        () if route.facts.is_covered => " (on your subscription)",
        () if route.is_translated() => &format!(" (translated to {})", route.provider_wire),
        () => "",
    };
    let mut lines = vec![("agent", agent.to_owned()), ("model", format!("{model}{source}"))];
    if route.facts.is_assumed && !route.scripted && !has_own_model {
        let [input, output] = [route.facts.cost_input_per_mtok, route.facts.cost_output_per_mtok]
            .map(Option::unwrap_or_default);
        let remedy = "Set its own under `llm.model_catalog.overrides`.";
        lines.push(("price", format!("not known, so ${input} in and ${output} out per million tokens is assumed. {remedy}")));
    }
    lines.extend(
        preset
            .filter(|preset| *preset != Preset::None)
            .map(Preset::name)
            .map(|name| ("preset", format!("{name} (`checkrein policy preset {name}` prints it)"))),
    );
    lines.push((
        "policies",
        if policies.is_empty() && agent == NATIVE_LLM {
            "none".into()
        } else if policies.is_empty() {
            "none, so only the sandbox restrains the agent".into()
        } else {
            policies.join(", ")
        },
    ));
    lines
}

pub fn loop_lines(
    Assignment { run_loop, mission, .. }: &Assignment,
    agent: &Agent,
    settings: &AgentSettings,
) -> Lines {
    let is_checked = run_loop.driver != Driver::Gates;
    let gates: Vec<_> = run_loop.gates.iter().map(|gate| gate.key.as_str()).collect();
    let rounds = if is_checked {
        format!(", for at most {} rounds", run_loop.max_rounds)
    } else {
        String::new()
    };
    let is_read_only = settings.sandbox.workspace != Some(Access::ReadWrite);
    let has_idle_permits = settings.sandbox.permits == Some(true) && agent.description().is_some();
    let lines = [
        (
            "loop",
            (!run_loop.id.is_empty())
                .then(|| format!("{}{rounds} (gates: {})", run_loop.name, gates.join(", "))),
        ),
        ("mission", mission.as_ref().map(|(mission, _)| mission.id.clone())),
        ("test", run_loop.test_command.clone()),
        (
            "warning",
            (is_checked && is_read_only)
                .then(|| "The workspace is read-only. To have it changed, give --write.".into()),
        ),
        (
            "warning",
            has_idle_permits
                .then(|| format!("`agent.sandbox.permits` has no effect on {}.", agent.name())),
        ),
    ];
    lines.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

pub fn sandbox_lines(
    workspace: &Path,
    access: &SandboxAccess,
    isolation: &Isolation,
    left_out: &[PathBuf],
) -> Lines {
    let parts: Vec<_> = access
        .write_paths
        .iter()
        .map(|path| path.strip_prefix(workspace).unwrap_or(path).to_string_lossy())
        .collect();
    let writing = match parts.as_slice() {
        [] => "read-only".into(),
        parts if parts.iter().any(|part| part.is_empty()) => "read-write".into(),
        parts => format!("read-only but for {}", parts.join(", ")),
    };
    let mut lines = vec![
        ("workspace", format!("{} ({writing})", workspace.display())),
        ("sandbox", format!("{} ({})", isolation.mechanism.name(), access.why)),
    ];
    if access.network.is_open() {
        let network = &access.network;
        let marked = |hosts: &[String], mark| {
            Vec::from_iter(hosts.iter().map(|it| format!("{}{mark}", it.trim_end_matches(":443"))))
        };
        let mut hosts = [
            network.allow.clone(),
            marked(&network.downloads, " (downloads)"),
            marked(&network.with_credentials, " (credential)"),
        ]
        .concat();
        hosts.dedup();
        hosts.extend(match network.unlisted {
            Unlisted::Deny => None,
            Unlisted::Ask => Some("a new host raises a question".into()),
            Unlisted::Policies => Some("any public host to which no policy objects".into()),
        });
        lines.push(("network", if hosts.is_empty() { "no host".into() } else { hosts.join(", ") }));
    }
    for (label, paths) in [("hidden", &isolation.hidden[..]), ("no undo", left_out)] {
        let names =
            paths.iter().map(|path| path.strip_prefix(workspace).unwrap_or(path).to_string_lossy());
        let names: Vec<_> = names.collect();
        tracing::debug!("{label}: {names:?}");
        let (listed, more) = names.split_at(names.len().min(MAX_LISTED));
        let more = if more.is_empty() {
            String::new()
        } else {
            format!(", and {} more that -v lists", more.len())
        };
        lines.extend((!listed.is_empty()).then(|| (label, listed.join(", ") + &more)));
    }
    lines.extend(access.memory.iter().map(|folder| ("memory", folder.display().to_string())));
    lines.extend(isolation.gaps.iter().map(|gap| ("warning", gap.clone())));
    lines.push(("", String::new()));
    lines
}

/// The options of a run that `diff` and `undo` need too, quoted for a shell.
pub fn undo_options(args: &RunArgs) -> String {
    let given = [("--dir", &args.dir), ("--data-dir", &args.server.data_dir)].into_iter();
    given
        .filter_map(|(name, path)| {
            Some(format!(" {name} '{}'", path.as_ref()?.to_string_lossy().replace('\'', r"'\''")))
        })
        .collect()
}

pub fn changed_lines(
    workspace: &Path,
    ChangedFiles { files, branches }: &ChangedFiles,
    options: &str,
) -> Lines {
    let mut texts: Vec<_> =
        files.iter().take(MAX_LISTED).map(|it| it.line(&workspace.to_string_lossy())).collect();
    texts.extend(
        (files.len() > MAX_LISTED).then(|| format!("and {} more", files.len() - MAX_LISTED)),
    );
    texts.extend(files.is_empty().then(|| "none changed".into()));
    let mut lines: Lines = ["files"].into_iter().chain(std::iter::repeat("")).zip(texts).collect();
    lines.extend(branches.iter().map(|it| ("git", crate::changes::branch_line(it))));
    let hint = format!(
        "`checkrein diff{options}` shows that, and `checkrein undo{options}` takes it back"
    );
    lines.extend((!files.is_empty()).then_some(("undo", hint)));
    lines
}
