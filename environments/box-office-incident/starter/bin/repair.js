console.error("The repair has not been written yet. See TASK.md.");
process.exitCode = 1;
