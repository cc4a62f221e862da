//! What the events about a whole Bluesky account look at.

use crate::event::{Action, Event, HandleCheck, LinkKind};
use crate::index::batch::Batch;
use crate::sql;
use crate::store::{Result, tables};

impl Batch<'_> {
    pub(super) async fn load_repositories(&mut self, events: &[&Event]) -> Result<()> {
        let (mut erased, mut handles) = (Vec::new(), Vec::new());
        for event in events {
            match &event.action {
                Action::Erase { account } => erased.push(self.account_ids[account]),
                Action::LookUp(look_up) if let HandleCheck::Verified(handle) = &look_up.handle => {
                    handles.push(handle.as_str().into())
                }
                _ => {}
            }
        }
        self.load_last_versions(erased).await?;

        const OWNER: &str = "name_key = $1 AND handle IS NOT NULL";
        let owners = tables::ACCOUNTS.find_each(self.session, OWNER, handles).await?;
        self.handle_owners.extend(owners.iter().filter_map(|it| Some((it.handle.clone()?, it.id))));
        self.accounts.hold(owners);
        Ok(())
    }

    async fn load_last_versions(&mut self, mut accounts: Vec<i64>) -> Result<()> {
        accounts.sort_unstable();
        accounts.dedup();
        let of_profile = |id: &i64| (*id, self.accounts[*id].profile_version.unwrap_or(0));
        self.last_versions = accounts.iter().map(of_profile).collect();

        let of_links = "SELECT COALESCE(MAX(version), 0) FROM {table} WHERE actor = $1";
        let of_posts = sql!("SELECT COALESCE(MAX(version), 0) FROM post WHERE author = $1");
        let statements = LinkKind::RECORDS.map(|kind| tables::links(kind).sql(of_links));
        for sql in statements.into_iter().chain([of_posts]) {
            let ids = accounts.iter().map(|id| (*id).into()).collect();
            let found = self.session.query_each(sql, ids, |set, row| Ok((set, row.integers()?)));
            for (set, [version]) in found.await? {
                self.note_version(accounts[set], version);
            }
        }
        Ok(())
    }
}
