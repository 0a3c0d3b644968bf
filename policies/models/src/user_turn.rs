//! Telling what the user said from what the agent could have forged.

use checkrein_sdk::prelude::*;

#[derive(Deserialize)]
struct Request {
    user_content: String,
}

/// The text of a request that came from outside the sandbox, unless it is blank or a system prompt.
pub fn text(request: &Event) -> Result<Option<String>> {
    if !request.is_user_prompt() {
        return Ok(None);
    }
    let Request { user_content } = request.data()?;
    Ok(Some(user_content.trim().to_owned()).filter(|text| !text.is_empty()))
}
