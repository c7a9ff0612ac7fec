//! Takes a run back, for a submission that is refused after the run has been put on record.

use anyhow::Result;

use super::Store;

const MARK: &str = "
    CREATE TEMP TABLE marked_runs AS SELECT id FROM runs;
    CREATE TEMP TABLE marked_standing AS SELECT id FROM attempts WHERE NOT retired;
    CREATE TEMP TABLE marked_planned AS SELECT * FROM planned;
    CREATE TEMP TABLE marked_view AS SELECT * FROM view";

const RETURN: &str = "
    DELETE FROM view;
    DELETE FROM planned;
    DELETE FROM attempts WHERE run NOT IN marked_runs;
    DELETE FROM runs WHERE id NOT IN marked_runs;
    UPDATE attempts SET retired = 0 WHERE retired AND id IN marked_standing;
    INSERT INTO planned SELECT * FROM marked_planned;
    INSERT INTO view SELECT * FROM marked_view";

impl Store {
    /// Notes the results as they are. Only once for each time that the store is opened.
    pub fn mark(&self) -> Result<()> {
        Ok(self.writing()?.execute_batch(MARK)?)
    }

    /// The datasets and builds that were made since stay.
    pub fn return_to_mark(&self) -> Result<()> {
        self.writing()?.execute_batch(RETURN)?;
        self.commit()
    }
}
