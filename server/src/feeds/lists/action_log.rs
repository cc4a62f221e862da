//! The actions that labels have called for, newest first. Only the admin may see them.

use feedloom_entity::action::{self, State};
use sea_orm::Iterable;

use crate::feeds::paging::cursor::ListIdentity;
use crate::feeds::paging::pager::List;
use crate::feeds::paging::scan::{Candidate, Scan, Stretch, scan};
use crate::feeds::{Error, LoggedLabel, MAX_PAGE_SIZE, Page, Paging, Result, View};
use crate::store::tables;

pub struct LoggedAction {
    pub row: action::Model,
    pub label: LoggedLabel,
}

struct Actions {
    view: View,
    scan: &'static Scan,
    owners: Vec<i64>,
}

impl View {
    pub async fn actions(
        &self,
        state: Option<State>,
        paging: &Paging,
    ) -> Result<Page<LoggedAction>> {
        self.require_admin()?;
        let scan = scan!(
            "SELECT CAST(0 AS BIGINT) AS rank, CAST(0 AS BIGINT) AS at, id AS serial, id FROM action \
             WHERE state = $1 AND id < $5 AND id > $8" order by "id"
        );
        let states = State::iter().filter(|it| state.is_none_or(|wanted| wanted == *it));
        let owners = states.map(|state| state as i64).collect();
        self.page(&Actions { view: self.clone(), scan, owners }, paging).await
    }

    /// Those of one row of the label log. `None` for anyone but the admin.
    pub async fn actions_of(&self, label: i64) -> Result<Option<Vec<LoggedAction>>> {
        if !self.is_admin() {
            return Ok(None);
        }
        let scan = scan!(
            "SELECT CAST(0 AS BIGINT) AS rank, CAST(0 AS BIGINT) AS at, id AS serial, id FROM action \
             WHERE label = $1 AND id < $5 AND id > $8" order by "id"
        );
        let paging = Paging { first: Some(MAX_PAGE_SIZE as i32), ..Default::default() };
        Ok(Some(
            self.page(&Actions { view: self.nested(), scan, owners: vec![label] }, &paging)
                .await?
                .items,
        ))
    }

    pub async fn action_rows(&self, ids: &[i64]) -> Result<Vec<action::Model>> {
        self.require_admin()?;
        Ok(tables::ACTIONS.get(self.feeds().store.reader(), ids).await?)
    }

    fn require_admin(&self) -> Result<()> {
        if self.is_admin() {
            Ok(())
        } else {
            Err(Error::Unauthenticated("actions need the admin token"))
        }
    }
}

impl List for Actions {
    type Item = LoggedAction;

    fn identity(&self) -> Option<ListIdentity> {
        Some(ListIdentity::of("actions", "", 0))
    }

    async fn candidates(&self, stretch: Stretch) -> Result<Vec<Candidate>> {
        self.view.merged(self.scan, &self.owners, stretch).await
    }

    async fn admit(&self, candidates: &[Candidate]) -> Result<Vec<Option<LoggedAction>>> {
        let rows = self.view.action_rows(&Candidate::ids(candidates)).await?;
        let labels =
            self.view.logged_labels(&rows.iter().map(|row| row.label).collect::<Vec<_>>()).await?;
        let logged = |candidate: &Candidate| {
            let row = rows.iter().find(|row| row.id == candidate.id)?;
            Some(LoggedAction { label: labels.get(&row.label)?.clone(), row: row.clone() })
        };
        Ok(candidates.iter().map(logged).collect())
    }
}
