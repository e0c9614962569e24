"""Optimises an entry and all that it calls once, as one program.

Left to itself, Numba optimises each function and makes machine code for it, and then does both again for each of
its callers. That is two thirds of the time that compiling takes.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from sms_agent.machine.progress import Progress

_PROGRESS = Progress()
# For array expressions, closures and the like, which compiled code here does not have.
_NEEDLESS_STEPS = {
    "nopython_rewrites",
    "inline_closure_likes",
    "inline_inlinables",
    "with_lifting",
    "find_literally",
    "literal_unroll",
}


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _Part(_Library):
    """A function that only compiled code calls. It stays as Numba wrote it until an entry takes it in."""

    def finalize(self) -> None:
        self._finalized = True

    # It has no address, and no Python objects that would need one.

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> _Part:
        return self

    def set_env(self, name: str, environment: object) -> None:
        pass


class _Program(_Library):
    def finalize(self) -> None:
        module, called = self._final_module, list(_called_by(self, set()))
        exported = {function.name for function in module.functions if not function.is_declaration}
        for part in called:
            if isinstance(part, _Part):
                module.link_in(part._final_module, preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.name not in exported:
                function.linkage = "internal"
                if b"alwaysinline" not in b" ".join(function.attributes):
                    function.add_function_attribute("noinline")
        self._linking_libraries = [library for library in called if not isinstance(library, _Part)]
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Without the first pass, which is for reference counts."""
        passes = self._codegen._pass_builder()
        passes.getModulePassManager().run(self._final_module, passes)


def _called_by(library: Any, seen: set[Any]) -> Iterator[Any]:
    for called in library._linking_libraries:
        if called not in seen:
            seen.add(called)
            yield called
            yield from _called_by(called, seen) if isinstance(called, _Part) else ()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes millions of objects, and Python would search them for cycles again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _compiler(library: type[Any]) -> type[Any]:
    class Into(Compiler):  # type: ignore[misc]
        def define_pipelines(self) -> Any:
            self.state.library = library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
            self.state.library.enable_object_caching()
            [pipeline] = super().define_pipelines()
            pipeline.passes = [step for step in pipeline.passes if step[0].name() not in _NEEDLESS_STEPS]
            pipeline.finalize()
            return [pipeline]

        def compile_extra(self, function: Any) -> Any:
            _PROGRESS.step()
            with _collector_paused():
                return super().compile_extra(function)

    return Into


AS_PART, AS_PROGRAM = _compiler(_Part), _compiler(_Program)
