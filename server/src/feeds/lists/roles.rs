//! Who is who in a community.

use std::sync::Arc;

use feedloom_entity::commit_log::Touched;
use feedloom_entity::community_role::{self, Role};

use crate::feeds::cache::{Cache, Caches, Record};
use crate::feeds::paging::cursor::ListIdentity;
use crate::feeds::paging::pager::List;
use crate::feeds::paging::scan::{Candidate, Position, Stretch};
use crate::feeds::{AccountRecord, Page, Paging, Result, View};
use crate::store::{self, Session, tables};

/// A community's accounts that have a role or a title, in rising order of role and then of id.
pub struct Roles(Vec<community_role::Model>);

#[derive(Clone)]
pub struct Standing {
    pub community: i64,
    pub account: Arc<AccountRecord>,
    pub role: Role,
    pub title: Option<String>,
}

fn position(row: &community_role::Model) -> Position {
    Position { rank: row.role as i64, at: 0, serial: row.account }
}

impl Record for Roles {
    fn cache(caches: &Caches) -> &Cache<Self> {
        &caches.roles
    }

    fn touched(by: &Touched) -> &[i64] {
        &by.roles
    }

    async fn load(session: &Session, ids: &[i64]) -> store::Result<Vec<Self>> {
        let mut rows = tables::ROLES.get(session, ids).await?;
        rows.retain(|row| row.role != Role::Guest || row.title.is_some());
        rows.sort_unstable_by_key(|row| (row.community, position(row)));
        let mut rows = rows.into_iter().peekable();
        Ok(ids
            .iter()
            .map(|id| {
                Self(std::iter::from_fn(|| rows.next_if(|row| row.community == *id)).collect())
            })
            .collect())
    }

    fn heap_bytes(&self) -> usize {
        self.0.iter().map(|row| size_of_val(row) + row.title.as_ref().map_or(0, String::len)).sum()
    }
}

struct Listed<'a> {
    view: &'a View,
    community: i64,
    roles: Arc<Roles>,
}

impl View {
    /// Highest role first.
    pub async fn roles(
        &self,
        community: &AccountRecord,
        paging: &Paging,
    ) -> Result<Page<Standing>> {
        let (community, roles) = (community.row.id, self.role_record(community.row.id).await?);
        self.page(&Listed { view: self, community, roles }, paging).await
    }

    pub async fn standing(
        &self,
        community: &AccountRecord,
        account: Arc<AccountRecord>,
    ) -> Result<Standing> {
        let roles = self.role_record(community.row.id).await?;
        let row = roles.0.iter().find(|row| row.account == account.row.id);
        Ok(Standing {
            community: community.row.id,
            role: row.map(|row| row.role).unwrap_or_default(),
            title: row.and_then(|row| row.title.clone()),
            account,
        })
    }
}

impl List for Listed<'_> {
    type Item = Standing;

    fn identity(&self) -> Option<ListIdentity> {
        Some(ListIdentity::of("roles", "", self.community))
    }

    async fn candidates(&self, Stretch { window, limit, .. }: Stretch) -> Result<Vec<Candidate>> {
        let rows = &self.roles.0;
        let inside = rows.partition_point(|row| position(row) <= window.lower)
            ..rows.partition_point(|row| position(row) < window.upper);
        let inside =
            inside.map(|index| Candidate { position: position(&rows[index]), id: index as i64 });
        Ok(if window.backward {
            inside.take(limit).collect()
        } else {
            inside.rev().take(limit).collect()
        })
    }

    async fn admit(&self, candidates: &[Candidate]) -> Result<Vec<Option<Standing>>> {
        let rows: Vec<_> =
            candidates.iter().map(|candidate| &self.roles.0[candidate.id as usize]).collect();
        let accounts = self
            .view
            .visible_accounts(&rows.iter().map(|row| row.account).collect::<Vec<_>>())
            .await?;
        let standing = |(row, account): (&community_role::Model, Option<_>)| {
            Some(Standing {
                community: row.community,
                account: account?,
                role: row.role,
                title: row.title.clone(),
            })
        };
        Ok(rows.into_iter().zip(accounts).map(standing).collect())
    }
}
