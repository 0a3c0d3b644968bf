//! What all the agents of a run share.

use crate::Governor;
use crate::cancellation::Ending;
use crate::sandbox::Staging;

#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub staging: &'a Staging,
    pub governor: &'a dyn Governor,
    pub ending: &'a Ending,
}
