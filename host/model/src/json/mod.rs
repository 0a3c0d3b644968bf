//! JSON that is checked once, and then read in place. A tree of values can take forty times the memory
//! of its text, so nothing that an agent sends is made into one unless it is known to be small.

mod compact;
mod edits;
mod inside;
mod node;
mod object;
mod owned;

pub use self::edits::Edits;
pub(crate) use self::inside::count_values;
pub use self::node::{MOST_ENTRIES, Malformed, Member, Node, array, quote};
pub use self::object::Object;
pub use self::owned::Json;
