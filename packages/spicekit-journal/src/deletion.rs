//! Deleting conversations. Their runs, and all that belongs to those, go with them.

use std::time::SystemTime;

use spicekit::agent::{ConversationId, JournalError, Owner};

use crate::{
    database::Write,
    error::Fault,
    open::Store,
    rows::{key, nanoseconds},
};

impl Store {
    pub(crate) async fn delete_conversation(&self, id: ConversationId) -> Result<(), Fault> {
        let mut write = self.database.write().await?;
        let find = write.locking("SELECT id FROM spicekit_journal_conversations WHERE id = $1");
        let find = sqlx::query_scalar(find).bind(id.to_string());
        let found = find.fetch_all(&mut *write).await?;
        match delete_all_or_none(write, found).await? {
            0 => Err(JournalError::NotFound.into()),
            _ => Ok(()),
        }
    }

    pub(crate) async fn delete_owner(&self, agent: &str, owner: &Owner) -> Result<u64, Fault> {
        let mut write = self.database.write().await?;
        let find = write.locking(
            "SELECT id FROM spicekit_journal_conversations WHERE agent = $1 AND owner = $2 \
             ORDER BY ended_at, id",
        );
        let find = sqlx::query_scalar(find).bind(key(agent));
        let found = find
            .bind(key(owner.as_str()))
            .fetch_all(&mut *write)
            .await?;
        delete_all_or_none(write, found).await
    }

    /// Goes in batches, so that a backlog does not keep runs from writing.
    pub(crate) async fn delete_ended_before(&self, time: SystemTime) -> Result<u64, Fault> {
        let mut total = 0;
        loop {
            let mut write = self.database.write().await?;
            let find = write.locking(
                "SELECT id FROM spicekit_journal_conversations WHERE ended_at < $1 \
                 ORDER BY ended_at, id LIMIT 100",
            );
            let find = sqlx::query_scalar(find).bind(nanoseconds(time));
            let found = find.fetch_all(&mut *write).await?;
            match delete_all_or_none(write, found).await? {
                0 => return Ok(total),
                deleted => total += deleted,
            }
        }
    }
}

async fn delete_all_or_none(mut write: Write<'_>, locked: Vec<String>) -> Result<u64, Fault> {
    let delete =
        "DELETE FROM spicekit_journal_conversations WHERE id = $1 AND ended_at IS NOT NULL";
    for id in &locked {
        let deleted = sqlx::query(delete).bind(id).execute(&mut *write).await?;
        if deleted.rows_affected() == 0 {
            return Err(JournalError::Busy.into());
        }
    }
    write.commit().await?;
    Ok(locked.len() as u64)
}
