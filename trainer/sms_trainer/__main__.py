from sms_trainer.cli import main

raise SystemExit(main())
