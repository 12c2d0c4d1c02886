"""The one exception that users are meant to see."""


class FluinadError(Exception):
    """A problem with the user's input or set-up. The message is one line and names the cause."""


def describe(error: BaseException) -> str:
    """One line for any exception."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    text = " ".join(str(error).split())
    return text if isinstance(error, FluinadError) else f"{type(error).__name__}: {text}"


def missing_extra(feature: str, extra: str) -> FluinadError:
    """The error for an optional dependency, with the command that installs it."""
    import shlex
    import sys
    from importlib.metadata import requires

    needs = [r.split(";")[0] for r in requires("fluinad-monitor") or [] if f'== "{extra}"' in r]
    command = shlex.join([sys.executable, "-m", "pip", "install", *needs])
    return FluinadError(f"{feature} needs the '{extra}' extra; run: {command}")
