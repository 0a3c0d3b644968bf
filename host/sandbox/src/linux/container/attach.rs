//! Runs one container, and relays its output and its exit to a [`Process`].

use std::io;
use std::pin::pin;
use std::sync::Arc;

use bollard::Docker;
use bollard::container::{AttachContainerResults, LogOutput};
use bollard::errors::Error as ApiError;
use bollard::models::ContainerCreateBody;
use bollard::query_parameters::{AttachContainerOptions, WaitContainerOptions};
use futures_util::StreamExt;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::net::unix::pipe::Sender;

use super::spec::ContainerSpec;
use super::sweep::remove;
use crate::Process;
use crate::container_engine::innermost_cause;
use crate::linux::helper::{KILLED, SETUP_FAILED};
use crate::process::ChildEnds;

/// Starts a container whose helper gets `arguments`, and then `request` on its input.
pub(super) fn start(
    container_spec: &Arc<ContainerSpec>,
    arguments: Vec<String>,
    request: Vec<u8>,
) -> io::Result<Process> {
    let (client, body) =
        (container_spec.image.engine.client.clone(), container_spec.body(arguments));
    Process::supervise(
        Arc::clone(container_spec) as _,
        container_spec.plan.git_sync(),
        move |ends| {
            // With a runtime of its own, this thread can remove the container while the caller's runtime is
            // blocked in a drop.
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(run(&client, body, &request, ends))
        },
    )
}

async fn run(
    client: &Docker,
    body: ContainerCreateBody,
    request: &[u8],
    ends: ChildEnds,
) -> io::Result<i32> {
    ends.lifeline.set_nonblocking(true)?;
    let mut lifeline = UnixStream::from_std(ends.lifeline)?;
    let mut stdout = Sender::from_owned_fd(ends.stdout.into())?;
    let mut stderr = Sender::from_owned_fd(ends.stderr.into())?;
    let ended = async {
        let id = client.create_container(None, body).await?.id;
        // The lifeline is read apart from the container's input, so that its end is noticed while that is stuck.
        let (input, received) = tokio::sync::mpsc::unbounded_channel();
        _ = input.send(request.to_vec());
        let read_lifeline = async {
            let mut buffer = vec![0; 16 << 10];
            while let Ok(count @ 1..) = lifeline.read(&mut buffer).await {
                _ = input.send(buffer[..count].to_vec());
            }
        };
        let ended = tokio::select! {
        ended = relay_streams(client, &id, received, &mut stdout, &mut stderr) => ended,
        () = read_lifeline => Ok(KILLED),
        };
        remove(client, &id).await;
        ended
    };
    match ended.await {
        Ok(code) => Ok(code),
        Err(error) => {
            let said =
                format!("checkrein: the container engine failed: {}\n", innermost_cause(&error));
            let _ = stderr.try_write(said.as_bytes());
            Ok(SETUP_FAILED)
        }
    }
}

/// Gives the exit code, once all the output has been passed on.
async fn relay_streams(
    client: &Docker,
    id: &str,
    mut to_helper: tokio::sync::mpsc::UnboundedReceiver<Vec<u8>>,
    stdout: &mut Sender,
    stderr: &mut Sender,
) -> Result<i32, ApiError> {
    let streams = async {
        let options = AttachContainerOptions {
            stream: true,
            stdin: true,
            stdout: true,
            stderr: true,
            logs: false,
            // Otherwise Podman takes two bytes of the input for a request to detach.
            detach_keys: Some(String::new()),
        };
        let AttachContainerResults { mut output, mut input } =
            client.attach_container(id, Some(options)).await?;
        client.start_container(id, None).await?;
        let feed = async {
            // If this fails, the helper has already ended, and its exit status says why.
            while let Some(bytes) = to_helper.recv().await {
                let _ = input.write_all(&bytes).await;
            }
            std::future::pending().await
        };
        let drain = async {
            while let Some(Ok(chunk)) = output.next().await {
                let is_error = matches!(chunk, LogOutput::StdErr { .. });
                let pipe = if is_error { &mut *stderr } else { &mut *stdout };
                let _ = pipe.write_all(chunk.as_ref()).await;
            }
        };
        tokio::select! {
            () = feed => {}
            () = drain => {}
        }
        Ok(())
    };
    // The exit code is asked for first, since the engine removes the container as soon as it has exited.
    let (code, ()) = tokio::try_join!(biased; exit_code(client, id), streams)?;
    Ok(code)
}

async fn exit_code(client: &Docker, id: &str) -> Result<i32, ApiError> {
    let options = WaitContainerOptions { condition: "next-exit".into() };
    let code = match pin!(client.wait_container(id, Some(options))).next().await {
        Some(Ok(answer)) => answer.status_code,
        Some(Err(ApiError::DockerContainerWaitError { code, .. })) => code,
        Some(Err(error)) => return Err(error),
        None => return Err(io::Error::other("the exit status was lost").into()),
    };
    Ok(i32::try_from(code).unwrap_or(SETUP_FAILED))
}
