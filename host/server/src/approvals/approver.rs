//! Questions for which a connection waits. The engine asks, and goes on by itself once it has the reply.

use checkrein_api::Answer;
use checkrein_engine::{Approver, Finding, Question, Reply};
use checkrein_store::{ApprovalAnswer, ApprovalStatus, StoreError};

use super::Desk;

impl Desk {
    async fn hold(&self, question: &Question) -> Result<Reply, StoreError> {
        self.claim(&question.id);
        if !self.file(question, None).await? {
            return Ok(Reply::Crowded);
        }
        let mut stopping = self.stopping.clone();
        let stopped = async { _ = stopping.wait_for(|stopping| *stopping).await };
        let record = tokio::select! {
            record = self.watch(&question.id, None, |record| record.answer.is_some()) => record?,
            () = stopped => {
                // An answer that has been acknowledged stands.
                self.lapse(&question.id, ApprovalStatus::Withdrawn).await?;
                let answer = self.store.approval(question.id.clone()).await?.and_then(|record| record.answer);
                return Ok(answer.filter(|answer| answer.by.is_some()).map_or(Reply::Interrupted, |answer| reply(&answer)));
            }
        };
        Ok(record
            .and_then(|record| record.answer)
            .map_or(Reply::Unattended, |answer| reply(&answer)))
    }
}

pub fn reply(answer: &ApprovalAnswer) -> Reply {
    match answer.status {
        ApprovalStatus::Accepted if answer.lasting => Reply::ApprovedForSession,
        ApprovalStatus::Accepted => Reply::Approved,
        ApprovalStatus::Declined => Reply::Declined,
        ApprovalStatus::Expired => Reply::Expired,
        ApprovalStatus::Withdrawn => Reply::Withdrawn,
    }
}

#[async_trait::async_trait]
impl Approver for Desk {
    async fn ask(&self, question: &Question) -> Reply {
        let failed = |error| tracing::error!("a question could not be kept: {error}");
        self.hold(question).await.map_err(failed).unwrap_or(Reply::Unattended)
    }

    fn concluded(&self, id: &str, reply: Reply, finding: &Finding) {
        let (desk, id, outcome) =
            (self.clone(), id.to_owned(), Answer { data: None, ..finding.into() });
        let status = if reply == Reply::Expired {
            ApprovalStatus::Expired
        } else {
            ApprovalStatus::Withdrawn
        };
        tokio::spawn(async move {
            if let Err(error) = desk.lapse(&id, status).await.and(desk.close(&id, &outcome).await) {
                tracing::error!("the end of a question was not recorded: {error}");
            }
            desk.release(&id);
        });
    }
}
