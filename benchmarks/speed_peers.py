"""What a user could pick instead of skviews, each as a step for a Pipeline."""

from functools import cache

import cv2
import numpy as np
from skimage.feature import hog
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC


def grey(picture):
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if picture.ndim == 3 else picture


def shrunk(picture, side):
    return cv2.resize(grey(picture), (side, side), interpolation=cv2.INTER_AREA)


def pixels(pictures):
    return np.array([shrunk(each, 32).ravel() for each in pictures], np.float32)


def skimage_hog(pictures):
    return np.array(
        [hog(shrunk(each, 64), cells_per_block=(2, 2)) for each in pictures]
    )


def opencv_gradients(pictures):
    """Pool the picture and four Sobel responses: a HOG from OpenCV's parts."""
    rows = []
    for picture in pictures:
        small = shrunk(picture, 64).astype(np.float32)
        x, y = (cv2.Sobel(small, -1, *order) for order in [(1, 0), (0, 1)])
        maps = cv2.merge([small, abs(x), abs(y), abs(x + y), abs(x - y)])
        rows.append(np.sqrt(cv2.resize(maps, (8, 8), interpolation=cv2.INTER_AREA)))
    return np.reshape(rows, (len(rows), -1))


def opencv_crop(pictures):
    """Crop to the box of what differs from the corner pixel; plain grounds only."""
    crops = []
    for picture in pictures:
        light = grey(picture)
        figure = cv2.absdiff(light, int(light[0, 0])) > 10
        x, y, width, height = cv2.boundingRect(figure.view(np.uint8))
        box = picture[y : y + height, x : x + width]
        crops.append(cv2.resize(box, (96, 96), interpolation=cv2.INTER_AREA))
    return np.array(crops)


@cache
def network():
    from transformers import AutoModel

    return AutoModel.from_pretrained("facebook/dinov2-small")


def dino(pictures, side=224):
    import torch

    mean, std = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    rows = []
    with torch.inference_mode():
        for start in range(0, len(pictures), 16):
            batch = [cv2.resize(p, (side, side)) for p in pictures[start : start + 16]]
            batch = torch.tensor(np.reshape(batch, (len(batch), side, side, -1))) / 255
            output = network()(((batch - mean) / std).permute(0, 3, 1, 2))
            rows.append(torch.nn.functional.normalize(output.pooler_output).numpy())
    return np.concatenate(rows)


def with_svm(describe):
    return make_pipeline(FunctionTransformer(describe), SVC(C=100))


def with_nearest(describe):
    return make_pipeline(FunctionTransformer(describe), KNeighborsClassifier(1))
