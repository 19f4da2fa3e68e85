-- Joins the job, takes this rank's GPU, and brings the ranks to agree before anything moves.
local core = require "gpuops.core"
local gpu = require "gpuops.own"

local job = {}

local mpi, nccl = core.open_transports(core.raise)
local machine
job.mpi, job.nccl = mpi, nccl
job.rank, job.size, job.local_rank, machine = mpi.join()

local getenv = os and os.getenv or function(_) end

local FAILED = "failed: "

local function raise_disagreement(texts)
    for position, text in ipairs(texts) do
        if text:sub(1, #FAILED) == FAILED then
            core.raise("rank %d %s", position - 1, text)
        end
    end
    for position, text in ipairs(texts) do
        if text ~= texts[1] then
            core.raise("the ranks disagree: rank 0 has %s, but rank %d has %s", texts[1], position - 1, text)
        end
    end
end

---Runs `prepare` on every rank, and raises on all unless it succeeds and gives one text everywhere.
---@param prepare fun(...): string, any, boolean? Gives a description of the call, an outcome and a flag
---@return any outcome
---@return boolean everywhere Whether every rank set the flag
function job.agree(prepare, ...)
    local succeeded, text, outcome, flag = pcall(prepare, ...)
    local stated = succeeded and text or FAILED .. tostring(text)
    local unanimous, everywhere = mpi.vote(stated, flag)
    local texts = not unanimous and mpi.gather_texts(stated)
    if not succeeded then
        error(text, 0)
    elseif texts then
        raise_disagreement(texts)
    end
    return outcome, everywhere
end

---The root's text, on every rank.
---@param text string? Only the root gives one
---@param root integer
---@return string
function job.share(text, root)
    return mpi.gather_texts(text or "")[root + 1]
end

---A rank's number, which must be in the job.
---@param value any
---@param what string
---@return integer
function job.check_rank(value, what)
    local rank = core.integer(value, what)
    if rank < 0 or rank >= job.size then
        core.raise("%s is %d, but the ranks are 0 to %d", what, rank, job.size - 1)
    end
    return rank
end

local function take_gpu()
    if gpu.device() ~= "cuda:0" or getenv "GPUOPS_DEVICE" == "cuda:0" then
        return
    end
    local cards = {}
    for _, name in ipairs(gpu.devices()) do
        cards[#cards + 1] = name:match "^cuda:.*"
    end
    gpu.use(cards[job.local_rank % #cards + 1])
end

local function are_distinct(texts)
    local seen = {}
    for _, text in ipairs(texts) do
        if seen[text] then
            return false
        end
        seen[text] = true
    end
    return true
end

local function open_card()
    take_gpu()
    local ordinal = tonumber(gpu.device():match "^cuda:(%d+)")
    local link, place
    if ordinal and getenv "GPUOPS_NCCL" ~= "0" then
        link, place = nccl.open(ordinal)
    end
    return "the start of gpuops.comm", { link = link, place = place }, link ~= nil
end

local function connect_gpus()
    local card, all_have_nccl = job.agree(open_card)
    if all_have_nccl and are_distinct(mpi.gather_texts(machine .. " " .. card.place)) then
        local id = job.agree(function() return "the start of NCCL", job.rank == 0 and nccl.new_id(card.link) end)
        nccl.connect(card.link, job.share(id, 0))
        job.link, job.linked_device = card.link, gpu.device()
    end
end

connect_gpus()

return job
