//! Why a call to a server came to nothing.

use std::fmt::Display;

use reqwest::{Response, StatusCode};

use super::Client;
use crate::{ErrorBody, ErrorDetail};

/// Why a call to a server failed. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error(
        "the server at {address} cannot be reached: {cause}. Check that it is up, and its address \
         in --server or CHECKREIN_SERVER.{}",
        certificate_hint(address)
    )]
    Unreachable { address: String, cause: String },
    #[error(
        "the server at {address} does not accept the token. Run `checkrein login {address}`, or put \
         a valid key in CHECKREIN_TOKEN; an admin can issue one."
    )]
    BadToken { address: String },
    /// The server's own message, which has its remedy.
    #[error("{message}")]
    Refused { status: StatusCode, code: String, message: String, field: Option<String> },
    #[error(
        "the answer from {address} is not understood: {cause}. Check that this is the address of \
         a Checkrein server of this version."
    )]
    Strange { address: String, cause: String },
}

impl ClientError {
    /// Whether the server refused with this status.
    pub fn is(&self, wanted: StatusCode) -> bool {
        matches!(self, Self::Refused { status, .. } if *status == wanted)
    }
}

impl Client {
    pub(super) fn connection_failed(&self, error: reqwest::Error) -> ClientError {
        self.broken(checkrein_model::with_causes(&error.without_url()))
    }

    /// The error for a connection that failed, or that ended too soon.
    pub fn broken(&self, cause: impl Display) -> ClientError {
        ClientError::Unreachable { address: self.address().into(), cause: cause.to_string() }
    }

    /// The error for an answer that a Checkrein server would not give.
    pub fn unexpected_response(&self, cause: impl Display) -> ClientError {
        ClientError::Strange { address: self.address().into(), cause: cause.to_string() }
    }

    pub(super) async fn refusal(&self, response: Response) -> ClientError {
        let status = response.status();
        if status.is_redirection() {
            return self
                .unexpected_response("it is a redirect, which would take the token elsewhere");
        }
        match response.json().await {
            Ok(_) if status == StatusCode::UNAUTHORIZED => {
                ClientError::BadToken { address: self.address().into() }
            }
            Ok(ErrorBody { error: ErrorDetail { code, message, field, .. } }) => {
                ClientError::Refused { status, code, message, field }
            }
            Err(_) => self.unexpected_response(format!("its status is {status}")),
        }
    }
}

fn certificate_hint(address: &str) -> &'static str {
    match address.starts_with("https:") {
        true => " If its certificate is private, name the authority's file in CHECKREIN_CA_FILE.",
        false => "",
    }
}
