//! Engines, images, the native isolation, and which of them a run would take.

use std::env;

use checkrein_agent::BackendChoice;
use checkrein_config::{CommandError, SandboxKind, SandboxSettings};
use checkrein_sandbox::{Engine, Host, Isolation, Spec};

use super::Check;

/// Checks the engines and the native sandbox, and also gives the back end that a run would use, if any works.
pub async fn examine(
    settings: &SandboxSettings,
    needed: bool,
) -> Result<(Vec<Check>, Option<BackendChoice>), CommandError> {
    let (host, here) = (Host::current(), env::current_dir()?);
    // Under `kind: native`, it still says what could be had.
    let kind = settings.kind.filter(|kind| *kind != SandboxKind::Native);
    let mut checks = Vec::new();
    for (name, place) in
        BackendChoice::candidates(&SandboxSettings { kind, ..settings.clone() }, &host)
    {
        match Engine::connect(&place, &host, &here).await {
            Err(cause) => checks.push(Check::new("engine", name, Err(format!("{cause}.")))),
            Ok(engine) => {
                let rootless = if engine.rootless { "rootless " } else { "" };
                let Engine { kind: engine_kind, version, socket, gaps, .. } = &*engine;
                let found =
                    format!("{rootless}{} {version} at {}", engine_kind.name(), socket.display());
                checks.push(Check::new("engine", name, Ok(found)));
                checks.extend(gaps.iter().map(|gap| Check::new("engine", name, Err(gap.clone()))));
                let image = engine.image(settings.image()).await;
                let image = image.map(|image| image.name).map_err(|cause| format!("{cause}."));
                checks.push(Check::new("image", name, image));
            }
        }
    }

    let empty = tempfile::tempdir()?;
    let spec = Spec {
        workspace: empty.path().into(),
        helper: env::current_exe()?,
        weakest: BackendChoice::weakest(settings),
        ..Spec::default()
    };
    let native = checkrein_sandbox::native(spec.clone()).await.map_err(|error| error.to_string());
    let native = native.and_then(|sandbox| match sandbox.isolation() {
        Isolation { mechanism, gaps, .. } if gaps.is_empty() => Ok(mechanism.name().into()),
        Isolation { mechanism, gaps, .. } => {
            Err(format!("{}. {}", mechanism.name(), gaps.join(" ")))
        }
    });
    checks.push(Check::new("isolation", "native", native));

    // The sandbox is made once, since an engine that answers may yet be unable to start one.
    let tried = async {
        let backend = BackendChoice::choose(settings, &here).await?;
        let isolation = backend.make(spec).await?.isolation().mechanism.name();
        Ok::<_, checkrein_agent::RunError>((format!("{isolation} ({})", backend.why), backend))
    };
    let (found, backend) = match tried.await {
        Ok((found, backend)) => (Ok(found), Some(backend)),
        Err(error) => (Err(error.to_string()), None),
    };
    checks.push(Check::new("sandbox", "chosen", found).needed(needed));
    Ok((checks, backend))
}
