//! Removes containers, including those that a killed host created and never started.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use bollard::Docker;
use bollard::errors::Error as ApiError;
use bollard::models::{ContainerSummary, ContainerSummaryStateEnum};
use bollard::query_parameters::{ListContainersOptions, RemoveContainerOptions};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use crate::container_engine::Engine;

/// The label that names a container's owner. Its value is the host's namespace of process ids, a colon,
/// and its id there.
const OWNER: &str = "checkrein.owner";
/// A container that does not run at this age is stale, whoever made it.
const STALE: Duration = Duration::from_secs(3600);
/// How long to wait for a removal that the engine has begun by itself.
const REMOVAL: Duration = Duration::from_secs(30);

pub(super) fn labels() -> HashMap<String, String> {
    [(OWNER.into(), format!("{}:{}", namespace(), std::process::id()))].into()
}

fn namespace() -> u64 {
    std::fs::metadata("/proc/self/ns/pid").map_or(0, |it| it.ino())
}

/// Kills a container, and returns once it is gone or the engine is.
pub(super) async fn remove(client: &Docker, id: &str) {
    let options = RemoveContainerOptions { force: true, v: true, link: false };
    let is_busy =
        |error| matches!(error, ApiError::DockerResponseServerError { status_code: 409 | 500, .. });
    let insist = async {
        while client.remove_container(id, Some(options.clone())).await.is_err_and(is_busy) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let _ = tokio::time::timeout(REMOVAL, insist).await;
}

/// Removes stale containers. What cannot be removed now is left for the next run.
pub(super) async fn sweep(engine: &Engine) {
    let listed = list(&engine.client).await;
    for id in listed.into_iter().filter(is_stale).filter_map(|container| container.id) {
        remove(&engine.client, &id).await;
    }
}

/// Lists our containers, with retries: while one of its containers is ending, Podman may fail or name a
/// state that Docker lacks.
async fn list(client: &Docker) -> Vec<ContainerSummary> {
    let filters = Some([("label".into(), vec![OWNER.into()])].into());
    let options = ListContainersOptions { all: true, filters, ..<_>::default() };
    for _ in 0..20 {
        match client.list_containers(Some(options.clone())).await {
            Err(ApiError::JsonDataError { .. } | ApiError::DockerResponseServerError { .. }) => {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            listed => return listed.unwrap_or_default(),
        }
    }
    Vec::new()
}

fn is_stale(container: &ContainerSummary) -> bool {
    let Some(owner) = container.labels.as_ref().and_then(|labels| labels.get(OWNER)) else {
        return false;
    };
    let pid = owner.strip_prefix(&format!("{}:", namespace())).and_then(|pid| pid.parse().ok());
    let is_orphan =
        pid.and_then(Pid::from_raw).is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH));
    let made = container.created.and_then(|seconds| u64::try_from(seconds).ok());
    let age = made.and_then(|it| (SystemTime::UNIX_EPOCH + Duration::from_secs(it)).elapsed().ok());
    let is_running = container.state == Some(ContainerSummaryStateEnum::RUNNING);
    is_orphan || !is_running && age.is_some_and(|age| age > STALE)
}
