//! `checkrein login` and `logout`.

use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use checkrein_api::{
    Client, ClientError, Key, LOGINS, LoginKey, LoginSecret, NewLogin, SavedLogin,
};
use checkrein_config::CommandError;
use checkrein_log::output::note;
use checkrein_model::{Secret, escape_line, folded, http_url};
use serde::Deserialize;

use crate::listing::moment;

const POLL: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_mins(10);

#[derive(clap::Args)]
pub struct LoginArgs {
    /// The server's address [default: that of the last login]
    url: Option<String>,
    /// The team that your sessions are billed to [default: your first by name]
    #[arg(long, value_name = "NAME")]
    team: Option<String>,
    /// Open no browser, and only print where to enter the code
    #[arg(long)]
    no_browser: bool,
}

#[derive(Deserialize)]
struct Identity {
    teams: Vec<String>,
}

pub async fn login(LoginArgs { url, team, no_browser }: LoginArgs) -> Result<(), CommandError> {
    let last = SavedLogin::read().ok().flatten();
    let server = url.or_else(|| Some(last.as_ref()?.server.clone()));
    let server = server.ok_or_else(|| {
        CommandError::usage("there is no earlier login. Give the server's address.")
    })?;
    let stranger = Client::at(&server, &Secret::new("none"))?;
    stranger.warning().inspect(|it| note(it));
    let key = wait_for_key(&stranger, no_browser).await?;

    let (server, token) = (stranger.address().to_owned(), key.token.clone().unwrap_or_default());
    let Identity { teams } =
        stranger.with_token(&Secret::new(&token))?.get("/v1/sign-in", &[]).await?;
    if let Some(team) = team.as_ref().filter(|it| teams.iter().all(|own| folded(own) != folded(it)))
    {
        let remedy = if teams.is_empty() {
            "Leave --team out".into()
        } else {
            format!("Name one of: {}", teams.join(", "))
        };
        return Err(CommandError::usage(format!("you are not in the team `{team}`. {remedy}.")));
    }
    let wanted = team.or_else(|| last.filter(|last| last.server == server)?.team);
    let team = teams.iter().find(|own| wanted.as_deref().map(folded) == Some(folded(own))).cloned();
    if let Some(wanted) = wanted.filter(|_| team.is_none()) {
        note(&escape_line(&format!("warning: you are not in the team `{wanted}`.")));
    }
    let billed =
        team.as_ref().or(teams.first()).map(|team| format!(" Your sessions are billed to {team}."));
    SavedLogin { server: server.clone(), token, expires_at: key.expires_at, team }.save()?;
    let (until, billed) = (moment(key.expires_at), billed.unwrap_or_default());
    note(&escape_line(&format!("Logged in to {server} as {} until {until}.{billed}", key.user)));
    if std::env::var_os("CHECKREIN_SERVER").is_some_and(|it| !it.is_empty()) {
        note(
            "warning: CHECKREIN_SERVER is set, so it and its token are used in place of this login.",
        );
    }
    Ok(())
}

async fn wait_for_key(client: &Client, no_browser: bool) -> Result<Key, CommandError> {
    let NewLogin { code, secret, url } = client.post(LOGINS, &serde_json::json!({})).await?;
    let url = url
        .as_deref()
        .and_then(http_url)
        .map_or(format!("{}/login", client.address()), String::from);
    note(&escape_line(&format!("Open {url} in a browser, and enter the code {code}")));
    if !no_browser && io::stderr().is_terminal() {
        open_browser(&url);
    }
    let (asking, started) = (LoginSecret { secret }, Instant::now());
    while started.elapsed() < PATIENCE {
        tokio::time::sleep(POLL).await;
        if let LoginKey { key: Some(key) } = client.post(&format!("{LOGINS}/key"), &asking).await? {
            return Ok(key);
        }
    }
    Err(anyhow::anyhow!("nobody entered the code within ten minutes. Run `checkrein login` again.")
        .into())
}

/// A failure is ignored, since the address has been printed.
fn open_browser(url: &str) {
    let is_set = |name| std::env::var_os(name).is_some_and(|it| !it.is_empty());
    // With no display, `xdg-open` would start a browser in this terminal.
    let program = match cfg!(target_os = "macos") {
        true => "open",
        false if is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") || is_set("BROWSER") => "xdg-open",
        false => return,
    };
    _ = Command::new(program)
        .arg(url)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
}

pub async fn logout() -> Result<(), CommandError> {
    if let Ok(Some(SavedLogin { server, token, .. })) = SavedLogin::read() {
        match Client::at(&server, &Secret::new(token))?
            .delete::<Key>(&format!("{LOGINS}/current"))
            .await
        {
            Ok(_) | Err(ClientError::BadToken { .. }) => {}
            Err(error) => note(&escape_line(&format!(
                "warning: the key works until it expires, since {error}"
            ))),
        }
    }
    note(if SavedLogin::forget()? { "Logged out." } else { "There was no login." });
    Ok(())
}
