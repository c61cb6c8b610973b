"""The phone's four switches, on which other tools depend."""

from botplan.core.errors import ToolError
from botplan.sandbox.toolkit import ToolGroup
from botplan.sandbox.world import Row, World

switches = ToolGroup("settings")

_LABELS = {
    "wifi": "Wi-Fi",
    "cellular": "Cellular",
    "location": "Location",
    "battery_saver": "Battery saver",
}
_ENABLED = "true for on, false for off"


def require(world: World, switch: str) -> None:
    if not world.settings[switch]:
        raise ToolError(f"{_LABELS[switch]} is off.")


def position(world: World) -> tuple[float, float]:
    require(world, "location")
    return world.settings["latitude"], world.settings["longitude"]


def _status(world: World, switch: str) -> Row:
    return {switch: "on" if world.settings[switch] else "off"}


def _flip(world: World, switch: str, enabled: bool) -> Row:
    if world.settings[switch] == enabled:
        raise ToolError(f"{_LABELS[switch]} is already {'on' if enabled else 'off'}.")
    if enabled and world.settings["battery_saver"]:
        raise ToolError(f"{_LABELS[switch]} cannot be turned on while battery saver is on.")
    world.configure(**{switch: enabled})
    return _status(world, switch)


@switches.reads("Check whether Wi-Fi is on.")
def check_wifi(world: World) -> Row:
    return _status(world, "wifi")


@switches.writes("Turn Wi-Fi on or off.", enabled=_ENABLED)
def switch_wifi(world: World, enabled: bool) -> Row:
    return _flip(world, "wifi", enabled)


@switches.reads("Check whether cellular is on.")
def check_cellular(world: World) -> Row:
    return _status(world, "cellular")


@switches.writes("Turn cellular on or off.", enabled=_ENABLED)
def switch_cellular(world: World, enabled: bool) -> Row:
    return _flip(world, "cellular", enabled)


@switches.reads("Check whether location is on.")
def check_location(world: World) -> Row:
    return _status(world, "location")


@switches.writes("Turn location on or off.", enabled=_ENABLED)
def switch_location(world: World, enabled: bool) -> Row:
    return _flip(world, "location", enabled)


@switches.reads("Check whether battery saver is on.")
def check_battery_saver(world: World) -> Row:
    return _status(world, "battery_saver")


@switches.writes("Turn battery saver on or off. It keeps Wi-Fi, cellular and location off.", enabled=_ENABLED)
def switch_battery_saver(world: World, enabled: bool) -> Row:
    status = _flip(world, "battery_saver", enabled)
    if enabled:
        world.configure(wifi=False, cellular=False, location=False)
    return status


@switches.reads("Get the phone's coordinates. Needs location.")
def my_coordinates(world: World) -> Row:
    latitude, longitude = position(world)
    return {"latitude": latitude, "longitude": longitude}
