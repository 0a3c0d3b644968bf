//! The reply to a request to compact a conversation. It holds a history for the client to send
//! next time, which is judged then, and nothing for the client to act on.

use checkrein_model::json::Object;

use super::reply;
use crate::{Choice, Meter, ReplyError};

pub fn read_reply(body: &str, meter: &mut Meter) -> Result<Vec<Choice>, ReplyError> {
    let response = Object::parse(body)?;
    reply::meter_and_check(&response, meter)?;
    meter.output_bytes = response.require("output")?.raw().len();
    Ok(vec![Choice { paused: true, ..Choice::default() }])
}
