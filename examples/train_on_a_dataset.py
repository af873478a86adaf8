"""Train a network of your own on a dataset: `python train_on_a_dataset.py artifacts/ingest/train.h5`."""

import itertools
import sys

import torch

import alphakit


def main(path: str) -> None:
    dataset = alphakit.open_dataset(path)
    print(
        f"{len(dataset)} games. The first begins {dataset[0].moves[:4]} and has result {dataset[0].result}."
    )
    examples = dataset.torch(planes="alphazero")
    network = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(examples[0]["planes"].numel(), 1))
    optimizer = torch.optim.SGD(network.parameters(), 0.001)
    for batch in itertools.islice(torch.utils.data.DataLoader(examples, 64, shuffle=True, num_workers=2), 20):
        has_result = ~batch["outcome"].isnan()
        loss = (network(batch["planes"])[has_result, 0].tanh() - batch["outcome"][has_result]).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"The last batch's (z - v)^2 was {loss.item():.2f}.")


if __name__ == "__main__":
    main(sys.argv[1])
