//! Real guests for the tests: one that does as its parameters say, and one that misbehaves.

mod hostile;
mod puppet;

use puppet::Puppet;

checkrein_sdk::export_policies!(
    Puppet<{ puppet::PLAIN }>,
    Puppet<{ puppet::ALWAYS }>,
    Puppet<{ puppet::TOOLS_ONLY }>,
    Puppet<{ puppet::MASKING }>,
    hostile::Hostile
);
