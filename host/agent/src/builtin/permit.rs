//! Runs one call with the rights beyond the sandbox that a policy has vouched for, and no others.

use std::fs::File;
use std::path::{Path, PathBuf};

use checkrein_model::ToolCall;

use super::rights::{BEYOND_SANDBOX, MAX_OF_EACH, Rights};
use super::tools::{Tool, ToolResult};
use crate::RunError;
use crate::context::RunContext;
use crate::sandbox::{RunSandbox, SandboxAccess, SandboxFactory};

const KERNEL_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];

/// Runs a tool call, in a wider sandbox if it asks for more rights and has a permit. The permit is
/// spent before anything runs. If the wider sandbox cannot be made, the run fails.
pub async fn run(
    call: &ToolCall,
    tool: Tool,
    context: RunContext<'_>,
    run_sandbox: &RunSandbox,
) -> Result<ToolResult, RunError> {
    let RunContext { sandboxes, governor, .. } = context;
    let wanted = run_sandbox
        .access
        .permits
        .then(|| wanted(&tool, &run_sandbox.access, &sandboxes.workspace));
    let Some(rights) = wanted.filter(|rights| *rights != Rights::default()) else {
        return tool.run(&*run_sandbox.sandbox, context).await;
    };
    if !governor.spend_permit(call).await? {
        if matches!(tool, Tool::Shell { .. })
            || call.argument(BEYOND_SANDBOX).is_some_and(|it| it.raw() == "true")
        {
            return Ok(Err("no policy approved those rights, so nothing was run".into()));
        }
        // The call may still work without a permit, since the sandbox also shows paths that
        // `SandboxAccess` does not list, such as the system's files and its own `/tmp`.
        return tool.run(&*run_sandbox.sandbox, context).await;
    }
    let access = match widened(
        run_sandbox.access.clone(),
        rights,
        matches!(tool, Tool::Write { .. }),
        sandboxes,
    ) {
        Ok(access) => access,
        Err(refusal) => return Ok(Err(format!("{refusal}. Nothing was run"))),
    };
    let wider = sandboxes.make(access, None).await?;
    wider.with_network(governor, tool.run(&*wider.sandbox, context)).await
}

/// The rights that a call needs. A file tool needs its own path, if that lies outside `access`.
fn wanted(tool: &Tool, access: &SandboxAccess, workspace: &Path) -> Rights {
    let writable = || access.write_paths.iter().chain(&access.memory).map(PathBuf::as_path);
    let beyond = |path: &String, roots: Vec<&Path>| {
        let is_within = roots.iter().any(|root| normalised(path, workspace).starts_with(root));
        if is_within { Vec::new() } else { vec![path.clone()] }
    };
    match tool {
        Tool::Shell { rights, .. } => rights.clone(),
        Tool::Read { path } | Tool::AstSearch { path, .. } => {
            let readable =
                access.read_paths.iter().map(PathBuf::as_path).chain([workspace]).chain(writable());
            Rights { read_roots: beyond(path, readable.collect()), ..Rights::default() }
        }
        Tool::Write { path, .. } | Tool::Edit { path, .. } => {
            Rights { writable_roots: beyond(path, writable().collect()), ..Rights::default() }
        }
    }
}

fn widened(
    mut access: SandboxAccess,
    rights: Rights,
    creates: bool,
    sandboxes: &SandboxFactory,
) -> Result<SandboxAccess, String> {
    let Rights { read_roots, writable_roots, network_hosts } = rights;
    if [&read_roots, &writable_roots, &network_hosts].iter().any(|list| list.len() > MAX_OF_EACH) {
        return Err(format!("each list of rights can have {MAX_OF_EACH} entries"));
    }
    if !network_hosts.is_empty() {
        access.network.permit(network_hosts)?;
    }
    for written in &read_roots {
        let path = existing(grantable(written, sandboxes)?)?;
        access.read_paths.extend((!path.starts_with(&sandboxes.workspace)).then_some(path));
    }
    for written in &writable_roots {
        let path = grantable(written, sandboxes)?;
        if path.iter().any(|part| part == ".git") {
            return Err(format!("{written} is git's own, and no permit covers it"));
        }
        // Only what exists can be mounted, and mounting its folder would grant more than was approved.
        // So the file is created first.
        if creates && path.symlink_metadata().is_err() {
            existing(path.parent().unwrap_or(&path).into())?;
            File::create_new(&path)
                .map_err(|error| format!("{written} cannot be made: {error}"))?;
        }
        access.protected.push(path.join(".git"));
        access.write_paths.push(existing(path)?);
    }
    Ok(access)
}

/// The path as the policies read it.
fn normalised(path: &str, workspace: &Path) -> PathBuf {
    checkrein_shell::normalise(path, workspace.to_str()).into()
}

fn grantable(written: &str, sandboxes: &SandboxFactory) -> Result<PathBuf, String> {
    let path = normalised(written, &sandboxes.workspace);
    let is_under = |folder: &PathBuf| folder.canonicalize().is_ok_and(|it| path.starts_with(it));
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let refusal = match () {
        () if !path.is_absolute() => "is not an absolute path",
        () if path.parent().is_none() || home.is_some_and(|it| it.starts_with(&path)) => {
            "is too wide: ask for less"
        }
        () if KERNEL_FOLDERS.iter().any(|folder| path.starts_with(folder)) => {
            "is the kernel's, and no permit covers it"
        }
        () if sandboxes.hidden.iter().chain(&sandboxes.protected).any(is_under) => {
            "is Checkrein's own, and no permit covers it"
        }
        () => return Ok(path),
    };
    Err(format!("{written} {refusal}"))
}

/// Checks that the path exists and has no link in it, since a link would lead to something other than
/// what was approved.
fn existing(path: PathBuf) -> Result<PathBuf, String> {
    match path.canonicalize() {
        Ok(real) if real == path => Ok(path),
        Ok(real) => {
            Err(format!("{} leads through a link. Ask for {}", path.display(), real.display()))
        }
        Err(error) => Err(format!("{} cannot be found: {error}", path.display())),
    }
}

/// Runs a call that another agent has sent to the [`PermitServer`](crate::permit_server::PermitServer).
pub async fn run_served(
    call: ToolCall,
    context: RunContext<'_>,
    run_sandbox: &RunSandbox,
) -> ToolResult {
    let tool = Tool::read(&ToolCall::new(crate::permit_server::TOOL, call.arguments.clone()))?;
    if !tool.asks_for_rights() {
        return Err("this asks for no rights. Use your own shell, or give read_roots, writable_roots or network_hosts".into());
    }
    run(&call, tool, context, run_sandbox)
        .await
        .map_err(|error| format!("{error}. Nothing more was run"))?
}
