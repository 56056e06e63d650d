# TRL's own script, on a model and a data set that are made here, since nothing is downloaded.
set -e
[ -d data ] || python - <<'END'
import json, os, tokenizers, transformers
transformers.set_seed(0)
words = {str(number): number for number in range(64)}
model = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "0"))
model.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
transformers.PreTrainedTokenizerFast(tokenizer_object=model, eos_token="1").save_pretrained("base")
sizes = dict(vocab_size=64, n_embd=32, n_layer=2, n_head=2, bos_token_id=1, eos_token_id=1)
transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes)).save_pretrained("base")
os.mkdir("data")
with open("data/train.jsonl", "w") as file:
    for row in range(250):
        print(json.dumps({"text": " ".join(str(row * at % 62 + 2) for at in range(30))}), file=file)
END
python -m trl.scripts.sft --model_name_or_path base --dataset_name data --output_dir out \
  --max_steps 400 --gradient_accumulation_steps 2 --use_cpu --bf16 false --disable_tqdm true \
  --logging_steps 100 --report_to none
echo "exported $(sha256sum <out/model.safetensors)"
