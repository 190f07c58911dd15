import torch


class Checked(torch.autograd.Function):
    @staticmethod
    def forward(context, values):
        return values * 2

    @staticmethod
    def backward(context, gradient):
        gradient.sum().item()  # expect cudaStreamSynchronize 20
        return gradient * 2


model = torch.nn.Sequential(torch.nn.Linear(1024, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 8)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
batch = torch.randn(4096, 1024)
for step in range(20):
    inputs = batch.cuda()  # expect cudaMemcpyAsync 20
    loss = Checked.apply(model(inputs)).square().mean()
    loss.backward()
    optimizer.step()
    loss.item()  # expect cudaStreamSynchronize 20
torch.cuda.synchronize()  # expect cudaDeviceSynchronize 1
