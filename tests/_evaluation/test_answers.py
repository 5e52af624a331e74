"""Following meshes from frame to frame in a scene."""

import numpy as np
from numpy.testing import assert_allclose

from skviews import ViewRecognizer
from skviews._evaluation import answers


def test_a_track_outlasts_a_missed_detection_but_not_many(
    cad_model, shots, monkeypatch
):
    picture, pose, camera = shots.images[0], shots.poses[0], shots.camera
    found = cad_model.refine_pose(picture, "a", pose, camera)
    detections = iter([[found], [found], [], []])
    monkeypatch.setattr(answers, "MAX_UNCONFIRMED", 1)
    monkeypatch.setattr(ViewRecognizer, "locate", lambda *_, **__: next(detections))
    frames = [np.roll(picture, 2 * i, axis=1) for i in range(4)]
    question = answers.Question(cad_model, True, {"camera": camera})
    followed = question.follow(enumerate(frames))
    rows = [own for _, _, own in followed]
    tracked = [[row.tracked for row in own] for own in rows]
    assert tracked == [[False], [True], [True], []]
    shift = rows[2][0].pose[0, 3] - rows[0][0].pose[0, 3]
    assert_allclose(shift, 4 * 3000 / camera.matrix[0, 0], atol=12)
