"""One sloping seabed, in every form that producers give it."""

import numpy as np
import pandas as pd
import pytest
import rioxarray  # noqa: F401
import xarray as xr
from pyproj import Transformer

import uwa_ray
from uwa_ray import InputError
from uwa_ray.ocean.transect import Transect
from uwa_ray.scenario.study import resolve

LATS, EAST = np.linspace(9, 11, 81), np.linspace(-1, 1, 81)
RANGES = np.linspace(0, 60_000, 7)


def depth(lat, east):
    return 1000 + 400 * east + 250 * (lat - 10)


def grid(centre=120.0):
    elevation = -depth(LATS[:, None], EAST)
    return xr.DataArray(elevation, {"lat": LATS, "lon": centre + EAST}, name="elevation")


def read(bathymetry, lon=119.8):
    scenario = {
        "frequency": 50,
        "source_depth": 10,
        "transect": {"start": {"lat": 10, "lon": lon}, "bearing": 70},
        "bathymetry": bathymetry,
        "sound_speed": 1500,
        "seabed": "sand",
        "receivers": {"max_range": RANGES[-1]},
    }
    return resolve(uwa_ray.load_scenario(scenario)).environments[0].bathymetry.at(RANGES)


_lats, _lons = Transect(10, 119.8, 70).at(RANGES)
EXPECTED = pytest.approx(depth(_lats, _lons - 120), abs=0.5)


def _with_hole(data):
    data[41:44, 38:42] = np.nan
    data.encoding = {"dtype": "i2", "_FillValue": -32767, "scale_factor": 0.1}
    return data


def _cf_only(data):
    data = (
        data.rename("foo")
        .rename(lat="a", lon="b")
        .assign_attrs(standard_name="sea_floor_depth_below_geoid")
    )
    data["a"].attrs["units"], data["b"].attrs["units"] = "degrees_north", "degree_E"
    return data.copy(data=-data.values)


NETCDF = {
    "gebco": lambda data: data,
    "gmt": lambda data: data.rename("z").rename(lat="y", lon="x"),
    "descending": lambda data: data[::-1, ::-1],
    "transposed, with a time": lambda data: data.T.expand_dims(time=[0]),
    "positive down": lambda data: (-data).rename("z"),
    "called depth, but negative": lambda data: data.rename("depth"),
    "feet": lambda data: (data / 0.3048).assign_attrs(units="feet"),
    "attributes alone": _cf_only,
    "a small hole": _with_hole,
}


@pytest.mark.parametrize("form", NETCDF)
def test_netcdf(tmp_path, form):
    NETCDF[form](grid()).to_netcdf(tmp_path / "b.nc")
    expected = pytest.approx(EXPECTED.expected, abs=12) if "hole" in form else EXPECTED
    assert read(tmp_path / "b.nc") == expected


@pytest.mark.parametrize("centre", [180, 0, -120])
@pytest.mark.parametrize("west", [-180, 0])
def test_any_longitudes_and_the_seams_of_the_globe(tmp_path, centre, west):
    tile = grid(centre)
    tile["lon"] = (tile["lon"] - west) % 360 + west
    tile.to_netcdf(tmp_path / "tile.nc")
    lons = west + 0.125 + np.arange(1440) / 4
    east = np.clip((lons - centre + 180) % 360 - 180, -2, 2)
    xr.DataArray(-depth(LATS[:, None], east), {"lat": LATS, "lon": lons}, name="z").to_netcdf(
        tmp_path / "globe.nc"
    )
    for name in ("tile.nc", "globe.nc"):
        for lon in ((centre - 0.2) % 360, (centre - 0.2) % 360 - 360):
            assert read(tmp_path / name, lon) == EXPECTED


def test_names_by_hand(tmp_path):
    xr.Dataset({"a": grid() * 2, "b": grid()}).rename(lat="j", lon="i").to_netcdf(tmp_path / "b.nc")
    with pytest.raises(InputError, match="It has a, b"):
        read(tmp_path / "b.nc")
    assert (
        read({"file": tmp_path / "b.nc", "names": {"elevation": "b", "lat": "j", "lon": "i"}})
        == EXPECTED
    )


@pytest.mark.parametrize(
    "corner", ["xllcorner 118.9875\nyllcorner 8.9875", "XLLCENTER 119\nYLLCENTER 9"]
)
@pytest.mark.parametrize("per_line", [81, 9])
def test_esri_ascii(tmp_path, corner, per_line):
    header = f"ncols 81\nnrows 81\n{corner}\ncellsize 0.025\nNODATA_value -9999"
    np.savetxt(
        tmp_path / "b.asc",
        grid().values[::-1].reshape(-1, per_line),
        "%.2f",
        header=header,
        comments="",
    )
    assert read(tmp_path / "b.asc") == EXPECTED
    (tmp_path / "b.asc").write_bytes((tmp_path / "b.asc").read_bytes()[:20_000])
    with pytest.raises(InputError, match="too few"):
        read(tmp_path / "b.asc")


def test_geotiff_in_degrees_and_projected(tmp_path):
    grid()[::-1].rename(lat="y", lon="x").rio.write_crs(4326).rio.to_raster(
        tmp_path / "degrees.tif"
    )
    x, y = np.arange(140e3, 260e3, 1000), np.arange(1160e3, 1080e3, -1000)
    lons, lats = Transformer.from_crs(32651, 4326, always_xy=True).transform(*np.meshgrid(x, y))
    projected = xr.DataArray(depth(lats, lons - 120), {"y": y, "x": x}, name="z")
    projected.rio.write_crs(32651).rio.to_raster(tmp_path / "utm.tif")
    projected.rio.write_crs(32651).to_netcdf(tmp_path / "utm.nc")
    projected.to_netcdf(tmp_path / "bare.nc")
    for name in ("degrees.tif", "utm.tif", "utm.nc"):
        assert read(tmp_path / name) == EXPECTED
    assert read({"file": tmp_path / "bare.nc", "crs": "EPSG:32651"}) == EXPECTED
    with pytest.raises(InputError, match="Give `crs`"):
        read(tmp_path / "bare.nc")


def test_scattered_soundings(tmp_path):
    lat, east = np.random.default_rng(0).uniform([9, -1], [11, 1], (3000, 2)).T
    table = pd.DataFrame({"Latitude": lat, "Longitude": 120 + east, "Depth (m)": depth(lat, east)})
    pd.concat([table, table[:50]]).to_csv(tmp_path / "named.csv", index=False)
    np.savetxt(
        tmp_path / "bare.xyz", np.column_stack([120 + east, lat, -depth(lat, east)]), delimiter="\t"
    )
    assert read(tmp_path / "named.csv") == EXPECTED
    assert read(tmp_path / "bare.xyz") == EXPECTED
    with pytest.raises(InputError, match="off the map"):
        read(tmp_path / "bare.xyz", lon=120.8)


@pytest.mark.parametrize(
    "text",
    [
        "range,depth\n0,100.5\n30000,1200\n60000,700\n",
        "0 100.5\n30000   1200\n60000 700",
        "\ufeffSurvey 12, line 3\n\nDepth (m);Range "
        "[km];\r\n100,5;0;\r\n;;\r\n1.200;30;\r\n700;60;\r\n",
        "# distance_km\televation\n0\t-100.5\n30\t-1200\n60\t-700\n",
        'RANGE,Water Depth,note\nm,m,\n0,100.5,start\n"30,000","1,200",\n"60,000",700,"a, b"\n',
    ],
)
def test_a_section_as_people_save_it(tmp_path, text):
    (tmp_path / "b.csv").write_bytes(text.encode())
    assert read(tmp_path / "b.csv")[::3] == pytest.approx([100.5, 1200, 700])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("range;depth\n0;100\n60000;1,200\n", "line 3: the comma in '1,200'"),
        ("range,depth\n0,100\n500,deep\n60000,90\n", "line 3: 'deep' is not a number"),
        ("range,depth\n0,100\n500,\n60000,90\n", "line 3.*missing"),
        ("range,depth\n0,100\n500,-9999\n60000,90\n", "9999 m"),
        ("range,depth\n0,#REF!\n500,80\n60000,90\n", "line 2: '#REF!' is not a number"),
        ("hello\n", "no rows of numbers"),
    ],
)
def test_bad_sections(tmp_path, text, message):
    (tmp_path / "b.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "b.csv")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data.rename("tid"), "grid of codes"),
        (
            lambda data: data.copy(
                data=np.random.default_rng(0).choice([0, 11, 40, 70], data.shape)
            ),
            "grid of codes",
        ),
        (lambda data: data.where(data["lon"] < 120), "no data at range"),
        (lambda data: data.where(data["lon"] < 120, -32767), "no sea has"),
        (lambda data: data.where(data["lon"] < 120, -9999), "9999 m"),
        (lambda data: data.rename("sst").assign_attrs(units="degC"), "no variable that looks like"),
    ],
)
def test_what_is_not_a_bathymetry(tmp_path, spoil, message):
    spoil(grid()).to_netcdf(tmp_path / "b.nc")
    with pytest.raises(InputError, match=message):
        read(tmp_path / "b.nc")


@pytest.mark.parametrize(
    ("name", "lat", "lon", "least", "most"),
    [
        ("mariana_gebco2024.nc", 11.0, 140.0, 2000, 9000),
        ("sandiego_gebco2022.asc", 32.9, 242.0, 100, 2000),
        ("arabian_sea.tif", 18.0, 69.0, 2000, 3700),
        ("tut_ship.xyz", 24.0, -113.5, 1000, 4500),
    ],
)
def test_real_files(data, shelf, name, lat, lon, least, most):
    changes = {
        "transect": {"start": {"lat": lat, "lon": lon}, "bearing": 200},
        "bathymetry": data / "ocean" / name,
    }
    depths = uwa_ray.transmission_loss(shelf | changes | {"receivers": {"max_range": 30_000}})[
        "water_depth"
    ]
    assert least < depths.min() < depths.max() < most


def test_the_edge_of_a_shallow_survey_is_not_taken_for_land(tmp_path):
    lats, lons = np.linspace(9.99, 10.01, 201), np.linspace(119.79, 119.83, 401)
    survey = xr.DataArray(np.full((201, 401), -20.0), {"lat": lats, "lon": lons}, name="elevation")
    survey.where(survey["lon"] < 119.81).to_netcdf(tmp_path / "survey.nc")
    scenario = {
        "frequency": 50,
        "source_depth": 10,
        "transect": {"start": {"lat": 10, "lon": 119.8}, "bearing": 90},
        "bathymetry": tmp_path / "survey.nc",
        "sound_speed": 1500,
        "seabed": "sand",
        "receivers": {"max_range": 2000},
    }
    with pytest.raises(InputError, match="has no data at range 1"):
        uwa_ray.transmission_loss(scenario)


def test_heights_far_inland_are_not_taken_for_depths(tmp_path):
    lons = np.linspace(100, 125, 2501)
    heights = np.tile(np.where(lons < 105, -3000.0, 300 + lons), (len(LATS), 1))
    xr.DataArray(heights, {"lat": LATS, "lon": lons}, name="z").to_netcdf(tmp_path / "land.nc")
    with pytest.raises(InputError, match="the source is on land"):
        read(tmp_path / "land.nc")


def test_a_file_that_is_saved_again_is_read_again(shelf, tmp_path):
    path, axis = tmp_path / "relief.nc", np.linspace(-1, 1, 9)
    place = {"transect": {"start": {"lat": 0, "lon": 0}, "bearing": 90}}
    for depth in (100.5, 120.5):
        heights = ("lat", "lon"), -depth - np.add.outer(axis, axis)
        xr.Dataset({"elevation": heights}, {"lat": axis, "lon": axis}).to_netcdf(path)
        field = uwa_ray.transmission_loss(shelf | place | {"bathymetry": {"file": path}})
        assert field["water_depth"][0] == pytest.approx(depth, abs=0.01)
