"""Work that runs in a thread pool."""

from treeviz._utils.parallel import MIN_PARALLEL_ROWS, map_parallel
from treeviz.exceptions import format_parameter, use_command_line_spelling


def test_pool_threads_spell_parameters_as_the_caller_does():
    names = ["na", "max_depth"]
    with use_command_line_spelling():
        assert map_parallel(format_parameter, names, MIN_PARALLEL_ROWS) == ["--na", "--max-depth"]
    assert map_parallel(format_parameter, names, MIN_PARALLEL_ROWS) == names
