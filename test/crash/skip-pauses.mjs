// Stands for the time that passes while no daemon runs: it ends the pauses and the job leases that the last one
// left in the database. It leaves the leases of sessions, claims and skill calls, which a restart itself must end.
import Database from 'libsql';

process.on('message', (path) => {
  const database = new Database(path);
  const now = new Date().toISOString();
  database.exec(`
    delete from jobLeases;
    update outbox set dueAt = '${now}' where dueAt > '${now}';
    update invocations set availableAt = '${now}', record = json_set(record, '$.availableAt', '${now}')
      where status = 'pending' and availableAt > '${now}';
  `);
  database.close();
  process.send('done');
});
