# Two jobs for OpenClaw's scheduler, in the time zone of its Gateway. Run these commands once.

# Before midnight, the agent writes down the day, in its main session, where it still knows it.
openclaw cron add --name @NAME@-summary --cron '45 23 * * *' \
  --session main --wake now \
  --system-event @SUMMARY@

# Later, gitmem consolidates. This job starts no agent.
openclaw cron add --name @NAME@ --cron '30 3 * * *' \
  --no-deliver --timeout-seconds 3600 \
  --command-argv @COMMAND@
