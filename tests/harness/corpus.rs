//! Real data, which is kept outside the repository.

use std::path::PathBuf;

use super::{Finished, Store, finish};

/// As `on_both_databases!`, for tests that need real data.
macro_rules! on_the_corpus {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use crate::harness::Backend;

            #[tokio::test]
            #[ignore = "needs real data: set FEEDLOOM_CORPUS"]
            async fn sqlite() {
                super::$name(Backend::Sqlite).await;
            }

            #[tokio::test]
            #[ignore = "needs real data and PostgreSQL: set FEEDLOOM_CORPUS and FEEDLOOM_TEST_POSTGRES"]
            async fn postgres() {
                super::$name(Backend::Postgres).await;
            }
        }
    )+};
}

pub fn corpus_file(name: &str) -> PathBuf {
    let root =
        std::env::var_os("FEEDLOOM_CORPUS").expect("FEEDLOOM_CORPUS names the data directory");
    std::path::absolute(root).unwrap().join(name)
}

impl Store {
    /// Imports these files of the corpus, which must succeed.
    pub async fn import_corpus(&self, format: &str, files: &[&str]) -> Finished {
        let mut command = self.command(&["import", "--format", format]);
        finish(command.args(files.iter().map(|name| corpus_file(name)))).await.expect_code(0)
    }
}
