"""Trains ResNet-50 in mixed precision from a folder, and tells what share of its best rate it keeps.

Usage: python train_resnet.py FOLDER [STEPS]. The folder has a subfolder of pictures for each class.
"""

import itertools
import sys
import time
from collections.abc import Iterable, Iterator

import torch
import torchvision
import warpline as wl

BATCH_SIZE = 256
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
Pair = tuple[torch.Tensor, torch.Tensor]


def batches_of(loader: wl.Loader) -> Iterator[Pair]:
    while True:
        for batch in loader:
            # Pictures in the order (H, W, C) are torch's channels_last, which convolutions take fastest.
            yield torch.from_dlpack(batch.images).permute(0, 3, 1, 2), torch.from_dlpack(batch.labels)


def main(folder: str, steps: int) -> None:
    pipeline = (
        wl.Pipeline().random_resized_crop(size=(224, 224)).random_flip().normalize(MEAN, STD, dtype="f16")
    )
    loader = wl.Loader(folder, pipeline, batch_size=BATCH_SIZE, shuffle=True, device="cuda")
    torch.backends.cudnn.benchmark = True
    model = torchvision.models.resnet50(num_classes=len(loader.classes)).to(
        "cuda", memory_format=torch.channels_last
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, fused=True)
    scaler = torch.amp.GradScaler()

    def train(batches: Iterable[Pair], count: int) -> float:
        """Returns the images a second."""
        torch.cuda.synchronize()
        start = time.perf_counter()
        for images, labels in itertools.islice(batches, count):
            with torch.autocast("cuda", torch.float16):
                loss = torch.nn.functional.cross_entropy(model(images), labels)
            optimizer.zero_grad()
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
        torch.cuda.synchronize()
        return count * BATCH_SIZE / (time.perf_counter() - start)

    batches = batches_of(loader)
    fixed = itertools.repeat(next(batches))
    train(batches, 10)
    fed = train(batches, steps)
    # Meanwhile the loader fills up, and then rests.
    train(fixed, 5)
    alone = train(fixed, steps)
    print(f"{fed:,.0f} images a second from the loader, {alone:,.0f} on one batch: {fed / alone:.1%}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 200)
