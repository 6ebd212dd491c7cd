import json

from django.core.files.uploadedfile import SimpleUploadedFile

from predictor.models import Patient

URL = "/api/v1/imports/"
LIST = b"""MRN,Name,DOB,Sex,Height (cm),Weight,Random glucose (mg/dL)
A1,Ada,03/04/1961,F,160,80,
B2,Ben,01/02/1980,M,1,80,400"""


def upload(api, **fields):
    return api.post(URL, {"file": SimpleUploadedFile("list.csv", LIST), **fields})


def test_a_file_is_previewed_corrected_and_started(api, work):
    url = upload(api)["Location"]
    assert api.post(f"{url}start/").status_code == 409
    work()
    job = api.get(url).json()
    assert (job["status"], len(job["questions"]), job["columns"][5]["options"][0]) == ("preview", 2, "weight_kg")
    assert "which unit" in api.post(f"{url}start/").json()["detail"]
    for wrong in ({"columns": {"Wait": "weight_kg"}}, {"columns": {"Weight": "mass"}}, {"measured_on": "2999-01-01"}):
        assert list(api.patch(url, wrong, "application/json").json()) == list(wrong)
    for correction in ({"columns": {"Weight": "weight_kg"}}, {"dates": "dmy"}):
        assert api.patch(url, correction, "application/json").status_code == 202
        work()
    job = api.get(url).json()
    assert (job["new_patients"], job["undated"], Patient.objects.count()) == (1, ["Random glucose"], 0)
    assert (job["problems"][0]["row"], job["problems"][0]["urgency"]) == (3, "today")
    assert [api.post(f"{url}start/").status_code for _ in range(2)] == [202, 202]
    work()
    (job,) = api.get(URL, {"status": "done"}).json()["results"]
    assert (job["progress"], str(Patient.objects.get().date_of_birth)) == (1, "1961-04-03")
    assert b"B2,Ben,1980-02-01" in api.get(f"{url}rejected.csv").getvalue()
    assert api.post(f"{url}cancel/").json()["status"] == "done"


def test_a_script_that_knows_its_file_needs_no_preview(api, work):
    assert list(upload(api, columns="{").json()) == ["columns"]
    url = upload(api, start="true", dates="mdy", columns=json.dumps({"Weight": "weight_lb", "Name": "ignore"}))[
        "Location"
    ]
    work()
    assert (api.get(url).json()["status"], Patient.objects.get().name) == ("done", "Record A1")
