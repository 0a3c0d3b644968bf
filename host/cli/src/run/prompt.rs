//! The task, from the command line or from standard input.

use std::io;
use std::io::{IsTerminal, Read};

use checkrein_config::CommandError;

const MAX_PROMPT_BYTES: u64 = 8 << 20;

pub fn read(given: Option<String>) -> Result<String, CommandError> {
    let prompt = match given {
        Some(prompt) if prompt != "-" => prompt,
        None if io::stdin().is_terminal() => String::new(),
        _ => {
            let mut bytes = Vec::new();
            if io::stdin().take(MAX_PROMPT_BYTES + 1).read_to_end(&mut bytes)? as u64
                > MAX_PROMPT_BYTES
            {
                return Err(CommandError::usage(
                    "the prompt is larger than 8 MiB. Put the material in the workspace instead.",
                ));
            }
            checkrein_model::decode(&bytes).map_err(|line| {
                CommandError::usage(format!(
                    "line {line} of the prompt is not UTF-8 text. Save it as UTF-8."
                ))
            })?
        }
    };
    if prompt.trim().is_empty() {
        return Err(CommandError::usage(
            "there is no prompt. Give the task as an argument or on standard input.",
        ));
    }
    Ok(prompt)
}
