//! Finding out whether the database has room again. An empty batch can fit where no event would.

use std::time::Duration;

use rand::Rng;

use super::{Result, Store};
use crate::sql;

const BALLAST_BYTES: usize = 4 << 20;

impl Store {
    /// Commits some ballast, and then its removal.
    pub async fn check_room(&self, patience: Duration) -> Result<()> {
        // Random, as PostgreSQL would compress anything else.
        let mut ballast = vec![0; BALLAST_BYTES];
        rand::rng().fill_bytes(&mut ballast);
        let add = (
            sql!("INSERT INTO ballast VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET bytes = $1"),
            vec![ballast.into()],
        );
        for (sql, parameters) in [add, (sql!("DELETE FROM ballast"), Vec::new())] {
            let (session, _) = self.begin_write(patience).await?;
            session.execute(sql, parameters).await?;
            session.commit().await?;
        }
        Ok(())
    }
}
