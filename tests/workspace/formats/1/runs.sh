# How runs.sqlite was made, with the release that wrote version 1, in an empty FAIREXPLAIN_HOME.
python -c "import fairexplain as fx
rows = fx.load('loans').frame[['duration', 'amount', 'age', 'credit_risk']]
rows[:160].to_csv('data.csv', index=False); rows[160:200].to_csv('holdout.csv', index=False)"
data="data.csv --target credit_risk --favorable good --sensitive age"
fairexplain optimize $data --model logistic --trials 1 --floors 0 0 --workers 1
study=$(fairexplain studies | cut -d' ' -f1)
fairexplain report $study --candidate 0 --choose "The only fit"
fairexplain population $study --test --down amount
fairexplain population $study --down duration
fairexplain export $study model.skops --candidate 0
model=$(fairexplain add-model model.skops $data --threshold 0.6 --holdout holdout.csv)
fairexplain population $model --actionable amount
fairexplain population $model --down duration
