//! Questions for which a connection waits. The engine asks, and goes on by itself once it has the reply.

use checkrein_api::DecisionResponse;
use checkrein_engine::{Answer, Approver, ChainDecision, Question};
use checkrein_store::{ApprovalAnswer, ApprovalStatus, StoreError};

use super::ApprovalQueue;

impl ApprovalQueue {
    async fn ask_and_wait(&self, question: &Question) -> Result<Answer, StoreError> {
        self.claim(&question.id);
        if !self.add_question(question, None).await? {
            return Ok(Answer::TooManyPending);
        }
        let mut stopping = self.stopping.clone();
        let stopped = async { _ = stopping.wait_for(|stopping| *stopping).await };
        let record = tokio::select! {
            record = self.watch(&question.id, None, |record| record.answer.is_some()) => record?,
            () = stopped => {
                // A person may have answered just before the stop, and that answer stands.
                self.close_unanswered(&question.id, ApprovalStatus::Withdrawn).await?;
                let answer = self.store.approval(question.id.clone()).await?.and_then(|record| record.answer);
                return Ok(answer.filter(|answer| answer.by.is_some()).map_or(Answer::Interrupted, |answer| reply(&answer)));
            }
        };
        Ok(record
            .and_then(|record| record.answer)
            .map_or(Answer::Unattended, |answer| reply(&answer)))
    }
}

pub fn reply(answer: &ApprovalAnswer) -> Answer {
    match answer.status {
        ApprovalStatus::Accepted if answer.always => Answer::ApprovedAlways,
        ApprovalStatus::Accepted if answer.lasting => Answer::ApprovedForSession,
        ApprovalStatus::Accepted => Answer::Approved,
        ApprovalStatus::Declined if answer.by_agent => Answer::Withdrawn,
        ApprovalStatus::Declined => Answer::Declined(answer.message.clone()),
        ApprovalStatus::Expired => Answer::Expired,
        ApprovalStatus::Withdrawn => Answer::Withdrawn,
    }
}

#[async_trait::async_trait]
impl Approver for ApprovalQueue {
    async fn ask(&self, question: &Question) -> Answer {
        let failed = |error| tracing::error!("a question could not be kept: {error}");
        self.ask_and_wait(question).await.map_err(failed).unwrap_or(Answer::Unattended)
    }

    async fn note_with(&self, id: &str) -> Option<String> {
        self.store.approval(id.into()).await.ok()??.answer?.message
    }

    fn concluded(&self, id: &str, reply: &Answer, chain_decision: &ChainDecision) {
        let (approval_queue, id, outcome) =
            (self.clone(), id.to_owned(), DecisionResponse { data: None, ..chain_decision.into() });
        let status = if *reply == Answer::Expired {
            ApprovalStatus::Expired
        } else {
            ApprovalStatus::Withdrawn
        };
        tokio::spawn(async move {
            if let Err(error) = approval_queue
                .close_unanswered(&id, status)
                .await
                .and(approval_queue.close(&id, &outcome).await)
            {
                tracing::error!("the end of a question was not recorded: {error}");
            }
            approval_queue.release(&id);
        });
    }
}
