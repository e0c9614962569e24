from sms_agent.cli import main

raise SystemExit(main())
