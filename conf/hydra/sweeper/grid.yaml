_target_: hydra_plugins.mnam_sweepers.GridSweeper
_convert_: all
params: {}
max_batch_size: null
