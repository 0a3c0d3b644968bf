//! What one caller may do with one question.

use checkrein_api::Approval;
use checkrein_model::folded;
use checkrein_store::{ApprovalRecord, Role, Viewer};

use crate::accounts::Caller;

pub struct Rights {
    pub reads: bool,
    pub accepts: bool,
    pub declines: bool,
}

impl Rights {
    /// `viewer` is the caller's.
    pub fn of(caller: &Caller, viewer: Option<&Viewer>, record: &ApprovalRecord) -> Self {
        let rule = &record.shown.answer_rule;
        let sees = viewer.is_none_or(|it| it.sees(&record.user, record.team.as_deref()));
        let is_named = rule.approvers.as_ref().zip(viewer).is_some_and(|(approvers, viewer)| {
            approvers.tags().iter().any(|tag| viewer.tags.contains(tag))
        });
        let is_approver = match caller.role {
            Role::Admin => true,
            Role::User if rule.approvers.is_some() => is_named,
            Role::User => sees,
            _ => false,
        };
        let is_barred = rule.forbids_own && folded(&caller.user) == folded(&record.user);
        let reads = sees || is_named;
        Self {
            reads,
            accepts: is_approver && !is_barred,
            declines: reads && caller.role != Role::Auditor,
        }
    }
}

/// An approval as this caller is shown it.
pub fn shown_to(caller: &Caller, viewer: Option<&Viewer>, record: &ApprovalRecord) -> Approval {
    Approval { can_accept: Rights::of(caller, viewer, record).accepts, ..record.into() }
}
