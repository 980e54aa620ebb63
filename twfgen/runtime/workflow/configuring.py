"""How a run gets its `config`."""

CONFIG_ACTIVITY = "twfgen-config"
